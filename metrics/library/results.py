"""The results as the library returns them, which also show themselves in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from ..case import result
from ..cohort.misses import Misses
from ..cohort.points import points
from ..errors import InputError, listed
from ..options import Key
from ..registration import result as registration
from ..registration.sides import BEFORE
from ..scores.comparison import Status
from ..study import cohort
from ..study.running.loading import load_labels
from ..study.study import Study

if TYPE_CHECKING:
    from ..report.notebook import Viewer

Shown = TypeVar("Shown")
_SIDE_BY_SIDE = 2
_HEIGHT = 760


def shown_as(kind: type[Shown], made: object, **more: Any) -> Shown:
    """With all that was already measured."""
    shown = object.__new__(kind)
    vars(shown).update(vars(made), **more)
    return shown


def _notebook() -> Any:
    """Imported when it is needed, since the plotting libraries take a second to load."""
    from ..report import notebook

    return notebook


def _show(
    scores: result.Result, structure: Key | None, method: str | Sequence[str] | None, percentile: float, height: int
) -> "Viewer":
    methods = [method] if isinstance(method, str) else list(method or list(scores.case.predictions)[:_SIDE_BY_SIDE])
    first = scores.worst(methods[0], percentile) if structure is None else scores.select(structure, methods[0])
    others = [one for name in methods[1:] for one in scores.by_method(name)]
    beside = [one for one in scores.across_methods(first.structure.label) if one in others]
    return _notebook().viewer(scores, [first, *beside], percentile, height)


@dataclass(frozen=True, eq=False, repr=False)
class Result(result.Result):
    """The scores of one case, and the measurements behind them. Its ``study`` has its paths, but not its arrays.

    A structure is given by its label or name, and may be left out when there is only one. So may the method.
    """

    study: Study | None = None

    def show(
        self,
        structure: Key | None = None,
        method: str | Sequence[str] | None = None,
        *,
        percentile: float = 95,
        height: int = _HEIGHT,
    ) -> "Viewer":
        """The viewer, for a notebook's cell. By default it has the worst structure, and two methods side by side.

        It holds the scan around that structure, and so does a notebook that is saved with it.
        """
        return _show(self, structure, method, percentile, height)

    def _repr_html_(self) -> str:
        return _notebook().result_html(self)


@dataclass(frozen=True, eq=False, repr=False)
class Registration(registration.Registration):
    """The scores of one pair, with the convention check's advice. The unregistered pair is the method ``before``."""

    study: Study | None = None

    def show(
        self,
        structure: Key | None = None,
        method: str | Sequence[str] | None = None,
        *,
        percentile: float = 95,
        height: int = _HEIGHT,
    ) -> "Viewer":
        """The warped labels' errors, as `Result.show` draws a prediction's. By default, beside those before."""
        if not self.aligned:
            raise InputError("Without labels on both sides, there are no errors to show.", "Use segsight.view().")
        last_is_before = sorted(self.aligned, key=lambda name: name == BEFORE)
        return _show(self.labels, structure, method or last_is_before[:_SIDE_BY_SIDE], percentile, height)

    def _repr_html_(self) -> str:
        return _notebook().registration_html(self)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(cohort.Cohort):
    """A study's scores. Wherever ``misses`` is asked for, it is what a failure's distance counts as: ``"diagonal"``,
    ``"exclude"`` or a number. ``by`` is an attribute of the cases, for each value of which there are rows.
    """

    def show(
        self,
        case: str | None = None,
        structure: Key | None = None,
        method: str | Sequence[str] | None = None,
        *,
        percentile: float = 95,
        height: int = _HEIGHT,
    ) -> "Viewer":
        """One case as `Result.show` draws it, by default the worst that has a prediction. It is read again."""
        if not (self.structures and self.has_scores):
            raise InputError("No structure was scored, so there are no errors to show.", "Use segsight.view().")
        methods = [method] if isinstance(method, str) else list(method or self.study.judged_methods[:_SIDE_BY_SIDE])
        if unknown := [one for one in methods if one not in self.methods]:
            raise InputError(f"There is no method {unknown[0]}.", f"The methods are {listed(self.methods)}.")
        if case is None:
            key = next(key for key in (*self.headline_metrics[::-1], *self.protocol.metrics) if key in self.table)
            values = self.values(key, Misses())
            rows = points(values, values.resolve(structure))
            ranked = rows["case"][rows["method"] == methods[0]]
            case = next((name for name in ranked if self.outcomes[name, methods[0]].status is Status.OK), None)
        if case not in self.cases:
            raise InputError(f"There is no case {case}.", f"The cases are {listed(self.cases)}.")
        if self.run.has_changed(self.cases[case], methods):
            raise InputError(f"The files of {case} have changed or moved since it was scored.", "Score it again.")
        methods[1:] = [one for one in methods[1:] if not self.outcomes[case, one].error]
        scores = load_labels(self.study.task, self.cases[case], self.protocol, methods)
        return _show(scores, structure, methods, percentile, height)

    def _repr_html_(self) -> str:
        return _notebook().cohort_html(self)
