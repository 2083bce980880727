"""How a lesson is declared, and its curves."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from ..case.result import Result, StructureScores
from ..geometry.volume import Volume
from ..registration.result import Registration
from ..scores.catalog import Metric, Unit, find_metric
from ..surfaces.conventions import CONVENTIONS

Setting = float | str
WHAT, WHERE, STUDIES, REGISTRATION = "What the numbers are", "Where they mislead", "Whole studies", "Registration"


@dataclass(frozen=True)
class Control:
    """A slider over numbers, or a choice among words."""

    label: str
    values: Sequence[Setting]
    default: Setting

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.default, str)


def slider(label: str, low: float, high: float, default: float, step: float = 1) -> Control:
    return Control(label, tuple(np.arange(low, high + step / 2, step).round(6).tolist()), default)


def choice(label: str, *words: str) -> Control:
    return Control(label, words, words[0])


class Reading(NamedTuple):
    """A number on a tile and, if ``plotted``, a curve. ``metric`` gives its unit and its format."""

    name: str
    value: float
    metric: Metric
    plotted: bool = True

    @property
    def is_distance(self) -> bool:
        return self.metric.unit is Unit.DISTANCE

    @property
    def text(self) -> str:
        return f"{self.metric.format(self.value)} {self.metric.symbol('mm', 'mm²')}".strip()


def read(scored: StructureScores, key: str, *, name: str = "", convention: str = "", plotted: bool = True) -> Reading:
    metric, comparison = find_metric(key), scored.comparison
    value = metric.score(
        replace(comparison, convention=CONVENTIONS[convention]) if convention else comparison, scored.tolerance
    )
    within = f" at {scored.tolerance:g} mm" if metric.uses_tolerance else ""
    under = f", {convention}" if convention else ""
    return Reading(name or metric.short + within + under, value, metric, plotted)


def read_pair(pair: Registration, key: str, *, plotted: bool = True) -> Reading:
    metric = find_metric(key)
    return Reading(metric.short, pair.scores["after"][key], metric, plotted)


class Dots(NamedTuple):
    """A chart of a few numbered things: what they are, what is measured, and each series' values."""

    things: str
    measure: str
    series: Mapping[str, Sequence[float]]


class Pane(NamedTuple):
    """Of a registration: a scan, under the grid of some ``moves`` or under the Jacobian's ``determinants``."""

    title: str
    scan: Volume
    moves: Volume | None = None
    determinants: Volume | None = None


@dataclass(frozen=True, eq=False)
class Example:
    """A lesson at one setting. ``arrows`` is n×2×3 indices, and ``marked`` names a boolean array to point out.

    A registration's has its ``pair``, and ``panes`` in place of one for each method.
    """

    result: Result
    readings: Sequence[Reading]
    remark: str = ""
    overlay: str = "Surface error"
    arrows: np.ndarray | None = None
    marked: Mapping[str, np.ndarray] = field(default_factory=dict)
    chart: Literal["histogram", "sorted"] | Dots | None = None
    code: str = ""
    shows_pixels: bool = False
    pair: Registration | None = None
    panes: Sequence[Pane] = ()
    has_outlines: bool = True

    def with_metric(self, metric: Metric) -> list[Reading]:
        """The readings, led by that of one more metric if it is not among them."""
        if any(reading.metric is metric for reading in self.readings):
            return list(self.readings)
        more = read_pair(self.pair, metric.key) if self.pair else read(self.result.scored[0], metric.key)
        return [more, *self.readings]


@dataclass(frozen=True, eq=False)
class Lesson:
    key: str
    part: str
    title: str
    question: str
    notice: str
    advice: str
    formulas: tuple[str, ...]
    controls: Mapping[str, Control]
    build: Callable[..., Example]

    def example(self, **settings: Setting) -> Example:
        return _example(self, tuple(settings.get(name, control.default) for name, control in self.controls.items()))

    def curves(self, over: str, **settings: Setting) -> dict[str, list[Reading]]:
        """Each plotted reading over one control's whole range."""
        found: dict[str, list[Reading]] = {}
        for value in self.controls[over].values:
            for reading in self.example(**settings | {over: value}).readings:
                if reading.plotted:
                    found.setdefault(reading.name, []).append(reading)
        return found

    def next_settings(self, over: str, **settings: Setting) -> Iterator[dict[str, Setting]]:
        """Those that one move of any control would need for its picture and its curves."""
        for name, control in self.controls.items():
            along = [settings[over]] if control.is_numeric else self.controls[over].values
            yield from (settings | {over: place} | {name: value} for value in control.values for place in along)


@lru_cache(maxsize=1024)
def _example(lesson: Lesson, values: tuple[Setting, ...]) -> Example:
    return lesson.build(*values)


COURSE: dict[str, Lesson] = {}


def lesson(part: str, title: str, *, formulas: str, **controls: Control) -> Callable[[Callable[..., Any]], Lesson]:
    """Declare a lesson. Its key is the function's name, and its parameters are the controls, in order.

    Its docstring has three paragraphs: the question, what to notice, and what to do about it.
    """

    def declare(build: Callable[..., Example]) -> Lesson:
        question, notice, advice = (" ".join(part.split()) for part in (inspect.getdoc(build) or "").split("\n\n"))
        key = build.__name__.replace("_", "-")
        COURSE[key] = Lesson(key, part, title, question, notice, advice, tuple(formulas.split()), controls, build)
        return COURSE[key]

    return declare
