"""Why two tools give two numbers for the same masks, and which tool gave a number."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas

from ..errors import InputError
from ..geometry.grid import Grid
from ..scores.catalog import find_metric
from ..scores.comparison import Comparison, Status
from ..surfaces.conventions import CONVENTIONS, Convention, find_convention
from ..surfaces.distances import SurfaceDistances
from ..surfaces.models import Model
from .result import StructureScores

KEYS = ("hd", "hd95", "assd", "masd", "nsd")
CAUSES = ("surface model", "weighting", "pooling", "percentile rule")
_GUESSED = ("hd95", "hd", "assd", "masd", "asd_prediction", "asd_reference", "nsd")
_MISNAMED = {
    "assd": ("masd", "MASD called ASSD, as in panoptica"),
    "masd": ("assd", "ASSD called MASD"),
    "hd95": ("hd", "HD called HD95"),
    "hd": ("hd95", "HD95 called HD"),
}
_SINGLE_PRECISION_SLACK = 2e-5  # A tool that works in 32-bit floats can round a number to the other side.
_SAME_SPACING = 1e-6  # Voxel sizes this close differ only by a header's rounding, so confusing them is no slip.
_MISREAD_PERCENTILE = 0.95  # HD95 is sometimes taken to mean 95% of HD.


class _Candidate(NamedTuple):
    """One way to get a number: a metric under a convention, with the ``slips`` that a tool or its user made."""

    metric: str
    convention: str
    slips: tuple[str, ...]
    value: float


class _Explanation(NamedTuple):
    """What several conventions may have in common. The ``value`` is rounded, as it is shown."""

    metric: str
    slips: tuple[str, ...]
    value: float


def _parse_reported(reported: str | float) -> tuple[float, float]:
    """The number, and how far from it a value may lie that was rounded to it."""
    found = re.fullmatch(r"\s*(?P<whole>\d*)(?:[.,](?P<decimals>\d*))?\s*(mm|px)?\s*", str(reported))
    if not found or not (found["whole"] or found["decimals"]):
        raise InputError(f"{reported!r} is not a number.", fix="Write it as it was reported, such as 2.45.")
    decimals = found["decimals"] or ""
    number = float(f"0{found['whole']}.{decimals}0")
    last_place = 10.0 ** -len(decimals)
    return number, last_place / 2 + _SINGLE_PRECISION_SLACK


def _metrics_to_try(key: str | None) -> Sequence[str]:
    if not key:
        return _GUESSED
    metric = find_metric(key)
    if metric.takes != "surfaces":
        raise InputError(f"{metric.short} does not depend on the convention.", fix="Name a surface metric.")
    return [metric.key]


def _explanations(candidates: Iterable[_Candidate]) -> dict[_Explanation, list[str]]:
    """The conventions for each explanation. A slip that changes nothing explains nothing, and is left out."""
    found: dict[_Explanation, list[str]] = {}
    for candidate in candidates:
        has_plainer = any(
            earlier.metric == candidate.metric
            and set(earlier.slips) < set(candidate.slips)
            and candidate.convention in conventions
            for earlier, conventions in found.items()
        )
        if not has_plainer:
            explanation = _Explanation(candidate.metric, candidate.slips, float(f"{candidate.value:.4f}"))
            found.setdefault(explanation, []).append(candidate.convention)
    return found


@dataclass(frozen=True, eq=False)
class ConventionScores:
    """One structure under every convention. Those that share a surface share its measurement."""

    comparison: Comparison
    tolerance: float
    _measured: dict[tuple[Model, Model], SurfaceDistances] = field(default_factory=dict)

    @classmethod
    def of(cls, scored: StructureScores) -> "ConventionScores":
        return cls(scored.comparison, scored.tolerance)

    def surfaces(self, convention: Convention) -> SurfaceDistances:
        if convention.geometry not in self._measured:
            comparison = self.comparison
            if comparison.convention.geometry != convention.geometry:
                comparison = replace(comparison, convention=convention)
            self._measured[convention.geometry] = comparison.surfaces
        return replace(self._measured[convention.geometry], convention=convention)

    def score(self, key: str, convention: Convention) -> float:
        if self.comparison.status is not Status.OK:
            return find_metric(key).score(self.comparison, self.tolerance)
        return find_metric(key).reduce(self.surfaces(convention), self.tolerance)

    def table(self, keys: Sequence[str] = KEYS) -> pandas.DataFrame:
        rows = [[self.score(key, convention) for key in keys] for convention in CONVENTIONS.values()]
        return pandas.DataFrame(rows, pandas.Index(list(CONVENTIONS), name="convention"), list(keys))

    def gap(self, first: str, second: str, key: str = "hd95") -> dict[str, float]:
        """What each cause adds on the way from one convention's number to the other's. They sum to the gap.

        One choice changes at a time. Area weights are dropped first and added last, unless both conventions have them.
        """
        metric = find_metric(key)
        start = find_convention(first)
        end = find_convention(second)
        if metric.takes != "surfaces" or self.comparison.status is not Status.OK:
            raise InputError(f"{metric.short} is the same under every convention here, so there is no gap to explain.")
        old = before = self.surfaces(start)
        new = after = self.surfaces(end)
        if before.reference.areas is None or after.reference.areas is None:
            old = before.unweighted()
            new = after.unweighted()
        pooled = replace(start, pooling=end.pooling, averages_nsd=end.averages_nsd)
        way = [before, old, replace(new, convention=start), replace(new, convention=pooled), new, after]
        values = [metric.reduce(surfaces, self.tolerance) for surfaces in way]
        dropped, surface, pooling, rule, added = (later - earlier for earlier, later in itertools.pairwise(values))
        return dict(zip(CAUSES, (surface, dropped + added, pooling, rule), strict=True))

    def identify(self, reported: str | float, key: str | None = None) -> pandas.DataFrame:
        """The ways to get a number, to as many decimals as it has. Those with the fewest slips come first."""
        number, slack = _parse_reported(reported)
        candidates = self._candidates(_metrics_to_try(key))
        found = _explanations(candidate for candidate in candidates if abs(candidate.value - number) <= slack)
        rows = [
            (explanation.metric, ", ".join(found[explanation]), "; ".join(explanation.slips), explanation.value)
            for explanation in sorted(found, key=lambda explanation: len(explanation.slips))
        ]
        return pandas.DataFrame(rows, columns=["metric", "conventions", "slips", "value"])

    def _candidates(self, keys: Sequence[str]) -> Iterator[_Candidate]:
        """Each metric under each convention, as it is meant and with each of the usual slips."""
        if self.comparison.status is not Status.OK:
            return
        for spacing_slips, scores in self._with_wrong_spacings().items():
            for (name, convention), key in itertools.product(CONVENTIONS.items(), keys):
                if spacing_slips and name == "smooth":
                    continue
                yield _Candidate(key, name, spacing_slips, scores.score(key, convention))
                for slip, value in scores._slipped(key, convention, may_be_misnamed=len(keys) == 1):
                    yield _Candidate(key, name, (*spacing_slips, slip), value)

    def _with_wrong_spacings(self) -> dict[tuple[str, ...], "ConventionScores"]:
        """By their slips: these scores themselves, and those of the same masks with a mistaken voxel size."""
        grid = self.comparison.grid
        spacing = grid.spacing[list(grid.axes)]
        mistaken = {
            "no spacing": np.ones_like(spacing),
            "spacing reversed": spacing[::-1],
            "the mean spacing on every axis": np.full_like(spacing, spacing.mean()),
        }
        found: dict[tuple[str, ...], ConventionScores] = {(): self}
        for slip, sizes in mistaken.items():
            if abs(sizes - spacing).max() > _SAME_SPACING:
                comparison = replace(self.comparison, grid=Grid.of_array(grid.shape, sizes.tolist()))
                found[(slip,)] = ConventionScores(comparison, self.tolerance)
        return found

    def _slipped(self, key: str, convention: Convention, *, may_be_misnamed: bool) -> Iterator[tuple[str, float]]:
        """Each slip in reducing the distances to this metric, and the value that it gives."""
        surfaces = self.surfaces(convention)
        if key in ("hd", "hd95", "assd", "nsd"):
            ways = ("reference to prediction", "prediction to reference")
            for side, way in zip(surfaces.directions, ways, strict=True):
                one_way = replace(surfaces, reference=side, prediction=side)
                yield f"one direction only, {way}", find_metric(key).reduce(one_way, self.tolerance)
        if key == "hd95":
            yield "HD × 0.95", _MISREAD_PERCENTILE * surfaces.maximum()
        if may_be_misnamed and key in _MISNAMED:
            other, slip = _MISNAMED[key]
            yield slip, self.score(other, convention)
