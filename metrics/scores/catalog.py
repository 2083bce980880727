"""The catalog, in which each metric is declared once. Tables, tooltips and `explain` all read it."""

import difflib
import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache, partial
from typing import TypeVar

from ..errors import InputError
from .comparison import Comparison, Status

_NANOMETRE = 1e-6
Function = TypeVar("Function", bound=Callable[..., float])


class Unit(Enum):
    FRACTION = "fraction"
    DISTANCE = "distance"
    LENGTH = "length"
    SIZE = "volume, or area in 2D"
    COUNT = "count"
    NUMBER = "number"


_LEAST_PERCENT = 1e-5  # A share that is less, but not 0, must not read as none.
_LIMITS = {"rvd": (-1, math.inf), "ncc": (-1, 1), "nmi": (1, 2)}
_DIGITS = {Unit.FRACTION: ".3f", Unit.NUMBER: ".3f", Unit.COUNT: ",.0f"}


class Better(Enum):
    HIGHER = "higher is better"
    LOWER = "lower is better"
    ZERO = "nearer to 0 is better"
    NEITHER = "neither higher nor lower is better"


@dataclass(frozen=True)
class Metric:
    """``when_missed`` and ``when_spurious`` are None where the formula also holds for an empty mask."""

    key: str
    name: str
    short: str
    meaning: str
    formula: str
    unit: Unit
    better: Better
    when_missed: float | None
    when_spurious: float | None
    function: Callable[..., float]
    lesson: str
    takes: str
    uses_tolerance: bool
    source: str
    digits: str = ""

    @property
    def is_of_pair(self) -> bool:
        """Whether it scores a registration as a whole, and not one structure."""
        return self.takes == "registered"

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that it can be."""
        if self.key in _LIMITS:
            return _LIMITS[self.key]
        if self.better is Better.ZERO or (self.better, self.unit) == (Better.NEITHER, Unit.NUMBER):
            return -math.inf, math.inf
        return 0, 1 if self.unit is Unit.FRACTION else math.inf

    def score(self, comparison: Comparison, tolerance: float) -> float:
        status = comparison.status
        if self.is_of_pair:
            raise InputError(f"{self.key} scores a registration as a whole, not a structure.")
        if status is not Status.OK and self.when_missed is not None:
            fixed = {Status.MISSED: self.when_missed, Status.SPURIOUS: self.when_spurious}.get(status)
            return math.nan if fixed is None else fixed
        return self.reduce(comparison if self.takes == "comparison" else getattr(comparison, self.takes), tolerance)

    def reduce(self, measured: object, tolerance: float) -> float:
        """The score from the one measurement that this metric takes."""
        return self.function(measured, tolerance=tolerance) if self.uses_tolerance else self.function(measured)

    @property
    def when_empty(self) -> str:
        if self.when_missed is None or self.when_spurious is None:
            return "by the formula, and no value where that is 0/0"
        return f"{self.when_missed:g} if P is empty, {self.when_spurious:g} if R is, and no value if both are"

    def symbol(self, unit: str, measure_unit: str) -> str:
        """This metric's unit, given a grid's units of distance and of size."""
        return {Unit.DISTANCE: unit, Unit.LENGTH: unit, Unit.SIZE: measure_unit}.get(self.unit, "")

    def title(self, unit: str, tolerance: float | None) -> str:
        """The short name, with the tolerance if it depends on one."""
        at = "each structure's tolerance" if tolerance is None else f"{tolerance:g} {unit}"
        return f"{self.short} at {at}" if self.uses_tolerance else self.short

    def heading(self, unit: str, measure_unit: str, tolerance: float | None) -> str:
        symbol = self.symbol(unit, measure_unit)
        title = self.title(unit, tolerance)
        title = title.replace("volume", "area") if symbol.endswith("²") else title
        return title + (f" ({symbol})" if symbol else "")

    def format(self, value: float) -> str:
        if not math.isfinite(value):
            return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
        if self.unit in (Unit.DISTANCE, Unit.LENGTH):
            return length_text(value, 2)
        if self.digits.endswith("%") and 0 < value < _LEAST_PERCENT / 2:
            return f"<{_LEAST_PERCENT:{self.digits}}"
        return format(value, self.digits or _DIGITS.get(self.unit, ",.2f"))


def length_text(value: float, decimals: int = 1) -> str:
    """With more decimals where it would read as 0, as a microscope's distances do in mm."""
    if _NANOMETRE <= abs(value) < 0.5 * 10**-decimals:
        decimals = 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{decimals}f}"


CATALOG: dict[str, Metric] = {}


def metric(
    name: str,
    *,
    formula: str,
    unit: Unit,
    better: Better,
    lesson: str,
    source: str,
    short: str = "",
    digits: str = "",
    when_missed: float | None = None,
    when_spurious: float | None = None,
) -> Callable[[Function], Function]:
    """Declare a metric. Its key is the function's name, and its meaning the docstring.

    The first parameter names what it reduces: ``comparison``, or one of its parts, such as ``counts`` or
    ``surfaces``; or ``registered``, for a registration as a whole. It may also take ``tolerance``.
    ``when_spurious`` defaults to ``when_missed``. ``lesson`` is the key of the lesson that its tooltips link to, and
    ``source`` says where it is defined.
    """

    def declare(function: Function) -> Function:
        parameters = list(inspect.signature(function).parameters)
        CATALOG[function.__name__] = Metric(
            key=function.__name__,
            name=name,
            short=short or name,
            meaning=inspect.getdoc(function) or "",
            formula=formula,
            unit=unit,
            better=better,
            when_missed=when_missed,
            when_spurious=when_missed if when_spurious is None else when_spurious,
            function=function,
            lesson=lesson,
            takes=parameters[0],
            uses_tolerance="tolerance" in parameters,
            source=source,
            digits=digits,
        )
        return function

    return declare


def structure_metrics() -> list[Metric]:
    return [one for one in CATALOG.values() if not one.is_of_pair]


def pair_metrics() -> list[Metric]:
    return [one for one in CATALOG.values() if one.is_of_pair]


def percentile_key(percentile: float) -> str:
    return f"hd{percentile:g}"


@lru_cache(maxsize=256)
def find_metric(key: str) -> Metric:
    """A declared metric, or ``hdNN`` for any percentile NN."""
    if key in CATALOG:
        return CATALOG[key]
    if (found := re.fullmatch(r"hd(\d+(\.\d+)?)", key)) and float(found[1]) <= 100:
        model = CATALOG["hd95"]
        words = {
            field: getattr(model, field).replace("95", found[1]) for field in ("name", "short", "meaning", "formula")
        }
        return replace(model, key=key, function=partial(model.function, percentile=float(found[1])), **words)
    close = difflib.get_close_matches(key, CATALOG, n=1)
    fix = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(CATALOG)}."
    raise InputError(f"There is no metric {key}.", fix=fix)
