"""Score medical image segmentations and registrations, and see where they are wrong."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError, Question
from .version import __version__

if TYPE_CHECKING:
    from . import plots
    from .failures.failure import Failure
    from .failures.fragility import Caution
    from .library.answers import Patterns
    from .library.cohort import Cohort
    from .library.dashboard import Dashboard, view
    from .library.entry_points import evaluate, evaluate_cohort, evaluate_registration, suggest_aliases
    from .library.evaluator import Evaluator
    from .library.results import Registration, Result
    from .options import Protocol
    from .registration.jacobians import Fold
    from .report.paper import save_table
    from .report.saving import Exported, export_errors, save_error_map, save_error_mesh, save_failure_markups
    from .scores.lesions import Lesion, Lesions
    from .study.storage.store import Review
    from .study.study import Study
    from .surfaces.distances import SurfaceDistances

# Imported on first use, so that `segsight --help` does not wait for Numba.
_MODULES = {
    "Caution": "failures.fragility",
    "Cohort": "library.cohort",
    "Dashboard": "library.dashboard",
    "Evaluator": "library.evaluator",
    "Exported": "report.saving",
    "Failure": "failures.failure",
    "Fold": "registration.jacobians",
    "Lesion": "scores.lesions",
    "Lesions": "scores.lesions",
    "Patterns": "library.answers",
    "Protocol": "options",
    "Registration": "library.results",
    "Result": "library.results",
    "Review": "study.storage.store",
    "Study": "study.study",
    "SurfaceDistances": "surfaces.distances",
    "evaluate": "library.entry_points",
    "evaluate_cohort": "library.entry_points",
    "evaluate_registration": "library.entry_points",
    "export_errors": "report.saving",
    "save_error_map": "report.saving",
    "save_error_mesh": "report.saving",
    "save_failure_markups": "report.saving",
    "save_table": "report.paper",
    "suggest_aliases": "library.entry_points",
    "view": "library.dashboard",
}
__all__ = [
    "Caution", "Cohort", "Dashboard", "Evaluator", "Exported", "Failure", "Fold", "InputError", "Lesion", "Lesions",
    "Patterns", "Protocol", "Question", "Registration", "Result", "Review", "Study", "SurfaceDistances", "__version__",
    "evaluate", "evaluate_cohort", "evaluate_registration", "export_errors", "plots", "save_error_map",
    "save_error_mesh", "save_failure_markups", "save_table", "suggest_aliases", "view",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "plots":
        return importlib.import_module(".plots", __name__)
    if name in _MODULES:
        return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
