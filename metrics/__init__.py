"""Score medical image segmentations and registrations, and see where they are wrong."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .version import __version__

if TYPE_CHECKING:
    from . import plots
    from .case.result import Result
    from .cohort.diagnosis.patterns import Patterns
    from .failures.failure import Failure
    from .failures.fragility import Caution
    from .options import Protocol
    from .registration.jacobians import Fold
    from .registration.result import Registration
    from .report.paper import save_table
    from .report.saving import Exported, export_errors, save_error_map, save_error_mesh, save_failure_markups
    from .scores.lesions import Lesion, Lesions
    from .study.cohort import Cohort
    from .study.library import evaluate, evaluate_cohort, evaluate_registration, suggest_aliases
    from .study.store import Review
    from .study.study import Study
    from .surfaces.distances import SurfaceDistances

# Imported on first use, so that `segsight --help` does not wait for Numba.
_MODULES = {
    "Caution": "failures.fragility",
    "Cohort": "study.cohort",
    "Exported": "report.saving",
    "Failure": "failures.failure",
    "Fold": "registration.jacobians",
    "Lesion": "scores.lesions",
    "Lesions": "scores.lesions",
    "Patterns": "cohort.diagnosis.patterns",
    "Protocol": "options",
    "Registration": "registration.result",
    "Result": "case.result",
    "Review": "study.store",
    "Study": "study.study",
    "SurfaceDistances": "surfaces.distances",
    "evaluate": "study.library",
    "evaluate_cohort": "study.library",
    "evaluate_registration": "study.library",
    "export_errors": "report.saving",
    "save_error_map": "report.saving",
    "save_error_mesh": "report.saving",
    "save_failure_markups": "report.saving",
    "save_table": "report.paper",
    "suggest_aliases": "study.library",
}
__all__ = [
    "Caution", "Cohort", "Exported", "Failure", "Fold", "InputError", "Lesion", "Lesions", "Patterns", "Protocol",
    "Registration", "Result", "Review", "Study", "SurfaceDistances", "__version__", "evaluate", "evaluate_cohort",
    "evaluate_registration", "export_errors", "plots", "save_error_map", "save_error_mesh", "save_failure_markups",
    "save_table", "suggest_aliases",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "plots":
        return importlib.import_module(".plots", __name__)
    if name in _MODULES:
        return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
