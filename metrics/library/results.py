"""One case's and one pair's results as the library returns them, which also show themselves in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from ..case import result
from ..errors import InputError
from ..options import Key
from ..registration import result as registration
from ..registration.baseline import BEFORE
from ..study.study import Study
from . import display

if TYPE_CHECKING:
    from ..report.notebook import Viewer

Shown = TypeVar("Shown")


def shown_as(kind: type[Shown], made: object, **more: Any) -> Shown:
    """With all that was already measured."""
    shown = object.__new__(kind)
    vars(shown).update(vars(made), **more)
    return shown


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
        height: int = display.HEIGHT,
    ) -> "Viewer":
        """The viewer, for a notebook's cell. By default it has the worst structure, and two methods side by side.

        It holds the scan around that structure, and so does a notebook that is saved with it.
        """
        return display.notebook().case_viewer(self, structure, method, percentile, height)

    def _repr_html_(self) -> str:
        return display.notebook().result_html(self)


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
        height: int = display.HEIGHT,
    ) -> "Viewer":
        """The warped labels' errors, as `Result.show` draws a prediction's. By default, beside those before."""
        if not self.aligned:
            raise InputError("Without labels on both sides, there are no errors to show.", "Use segsight.view().")
        before_last = sorted(self.aligned, key=lambda name: name == BEFORE)
        return display.notebook().case_viewer(self.labels, structure, method or before_last[:2], percentile, height)

    def _repr_html_(self) -> str:
        return display.notebook().registration_html(self)
