"""The scores of one case, with the measurements and failures behind them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas

from ..copies import kept
from ..errors import InputError, Message, prefixed
from ..failures.exchanges import exchange_notes
from ..failures.failure import Failure
from ..failures.fragility import Caution
from ..failures.overview import overview
from ..io.decoding.reading import reading_notes
from ..kernels.lazy import lazy
from ..kernels.pool import Value, parallel_map
from ..masks.structure import find, unknown
from ..options import Key, Protocol
from ..scores.catalog import Metric, percentile_key
from ..scores.comparison import Status
from ..scores.lesions import Lesions
from ..surfaces.distances import SurfaceDistances
from .agreement import among_humans, with_humans
from .load import Case
from .scoring import Scorer, chosen_metrics
from .structure_scores import StructureScores

_LOST = 0.2  # A Dice below which a structure may be under another label.
# Sizes of structures, in the edges of their runs.
_TINY = 600
_LARGE = 20_000


def score_table(rows: Sequence[tuple[object, ...]], protocol: Protocol) -> pandas.DataFrame:
    """The table of scores, with the same columns for one case and for a cohort."""
    keys = [metric.key for metric in chosen_metrics(protocol)]
    columns = ["case", "method", "label", "name", "status", *keys, "unit", "convention"]
    table = pandas.DataFrame(rows, columns=columns)
    label_column = columns.index("label")
    labels = [row[label_column] for row in rows]
    if None in labels:  # pandas would turn the other labels into floats.
        table["label"] = pandas.Series(labels, dtype=object)
    return table


def _edges(chosen: list[StructureScores]) -> int:
    return sum(len(scored.structure.reference.edges) for scored in chosen)


def _over_structures(function: Callable[[StructureScores], Value], chosen: list[StructureScores]) -> list[Value]:
    """Threads only get in each other's way over many tiny structures."""
    return parallel_map(function, chosen, worthwhile=_edges(chosen) > _TINY * len(chosen))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The scores of one case, and the measurements behind them.

    ``earlier`` is a result for the same case, convention and lesion rule, whose measurements are used again.
    """

    case: Case
    protocol: Protocol
    protocol_notes: tuple[str, ...] = ()
    earlier: "Result | None" = None

    @lazy
    def scored(self) -> list[StructureScores]:
        scorer = Scorer(self.protocol)
        if self.earlier:
            kept = (old for old in self.earlier.scored if old.method in self.case.predictions)
            return [replace(old, tolerance=scorer.tolerance(old.structure)) for old in kept]
        found = []
        for method, aligned in self.case.predictions.items():
            ignored = aligned.ignored.size
            for structure in aligned.structures:
                comparison = scorer.compare(structure, aligned.grid, ignored)
                found.append(StructureScores(method, aligned, structure, comparison, scorer.tolerance(structure)))
        return found

    @lazy
    def values(self) -> list[list[float]]:
        """The chosen metrics, for each of the `scored`."""
        metrics = chosen_metrics(self.protocol)

        def row(scored: StructureScores) -> list[float]:
            return [metric.score(scored.comparison, scored.tolerance) for metric in metrics]

        # Reducing is mostly Python, which threads cannot share. So unless the surfaces are large, they only measure.
        parts = {metric.takes for metric in metrics}
        if parts <= {"counts", "surfaces"} and _edges(self.scored) < _LARGE * len(self.scored):
            _over_structures(lambda scored: [getattr(scored.comparison, part) for part in parts], self.scored)
            return [row(scored) for scored in self.scored]
        return _over_structures(row, self.scored)

    def measure(self, metric: str, chosen: list[StructureScores]) -> list[float]:
        """One metric for many structures, on all cores."""
        return _over_structures(lambda scored: scored.score(metric), chosen)

    @kept
    def table(self) -> pandas.DataFrame:
        """One row for each method and structure."""
        rows = []
        for scored, values in zip(self.scored, self.values, strict=True):
            structure = scored.structure
            comparison = scored.comparison
            head = (self.case.name, scored.method, structure.label, structure.name, comparison.status.value)
            rows.append((*head, *values, comparison.grid.unit, self.protocol.convention))
        return score_table(rows, self.protocol)

    @property
    def errors(self) -> Mapping[str, InputError]:
        """By method, why a prediction could not be scored."""
        return self.case.errors

    def of_method(self, method: str) -> "Result":
        if list(self.case.predictions) == [method] and not self.case.errors:
            return self
        case = replace(self.case, predictions={method: self.case.predictions[method]}, errors={})
        return replace(self, case=case, earlier=self)

    @lazy
    def notes(self) -> tuple[str, ...]:
        """All that was inferred about the input."""
        return tuple(dict.fromkeys((*self.protocol_notes, *reading_notes(self.case.readings), *self.case_notes)))

    @lazy
    def case_notes(self) -> tuple[str, ...]:
        """The notes that are about this case's files alone."""
        return tuple(dict.fromkeys([*self._tolerance_notes(), *self._method_notes()]))

    def _tolerance_notes(self) -> Iterator[str]:
        structures = [scored.structure for scored in self.scored]
        for key, _ in self.protocol.tolerances:
            if not find(structures, key):
                yield f"No structure here is {key}, so its tolerance is not used."
        for scored in self.scored:
            grid = scored.aligned.grid
            if scored.tolerance > grid.diagonal:
                yield Message(
                    f"The tolerance of {scored.tolerance:g} {grid.unit} exceeds the whole image, {grid.diagonal:.3g}"
                    f" {grid.unit} across, so every surface lies within it. Give a smaller one.",
                    {"tolerance": None},
                )

    def _method_notes(self) -> Iterator[str]:
        """Among several methods, a note names its own, unless it holds for all of them."""
        predictions = self.case.predictions
        for method, aligned in predictions.items():
            prefix = f"{method}: " if len(predictions) > 1 else ""
            for note in aligned.notes:
                if all(note in other.notes for other in predictions.values()):
                    yield note
                else:
                    yield prefixed(prefix, note)
            lost = [scored.structure for scored in self.by_method(method) if scored.score("dice") < _LOST]
            for note in exchange_notes(lost):
                yield prefixed(prefix, note)

    def heading(self, metric: Metric) -> str:
        grid = next(iter(self.case.predictions.values())).grid
        return metric.heading(grid.unit, grid.measure_unit, self.protocol.common_tolerance)

    def _method(self, method: str | None) -> str:
        methods = list(self.case.predictions)
        if method is None and len(methods) == 1:
            return methods[0]
        if method is None or method not in methods:
            raise InputError(f"Say which method: {', '.join(methods)}.", fix=f"For example, method={methods[0]!r}.")
        return method

    def by_method(self, method: str | None = None) -> list[StructureScores]:
        """All of one method's structures."""
        method = self._method(method)
        return [scored for scored in self.scored if scored.method == method]

    def select(self, structure: Key | None = None, method: str | None = None) -> StructureScores:
        method = self._method(method)
        structures = self.case.predictions[method].structures
        if structure is not None:
            found = find(structures, structure)
        elif len(structures) > 1:
            raise InputError("Say which structure.", fix=unknown("", structures).fix)
        else:
            found = structures[0]
        if not found:
            raise unknown(structure or 0, structures)
        return next(scored for scored in self.scored if scored.structure is found)

    def worst_first(self, method: str | None = None, percentile: float = 95) -> list[StructureScores]:
        """One method's structures, by their distance at a percentile."""
        every = self.by_method(method)
        values = dict(zip(every, self.measure(percentile_key(percentile), every), strict=True))
        return sorted(every, key=lambda one: (math.isnan(values[one]), -values[one], one.score("dice")))

    def worst(self, method: str | None = None, percentile: float = 95) -> StructureScores:
        """The one to look at first: of those that both masks have, if there are any."""
        ranked = self.worst_first(method, percentile)
        return next((one for one in ranked if one.comparison.status is Status.OK), ranked[0])

    def across_methods(self, structure: Key | None = None) -> list[StructureScores]:
        """The structure under each method that has it."""
        having = [
            method
            for method, aligned in self.case.predictions.items()
            if structure is None or find(aligned.structures, structure)
        ]
        return [self.select(structure, method) for method in having or self.case.predictions]

    def score(self, metric: str, structure: Key | None = None, method: str | None = None) -> float:
        """Any metric, whether or not it is in the table."""
        return self.select(structure, method).score(metric)

    def surfaces(self, structure: Key | None = None, method: str | None = None) -> SurfaceDistances:
        """Each surface point's position, weight, distance and side, in both directions."""
        return self.select(structure, method).comparison.surfaces

    def failures(self, structure: Key | None = None, method: str | None = None) -> list[Failure]:
        """The errors beyond the tolerance as connected regions, the largest error first."""
        return self.select(structure, method).failures

    def lesions(self, structure: Key | None = None, method: str | None = None) -> Lesions:
        """The lesions or objects that were ``found``, ``missed`` and ``false``, and a ``table`` of them."""
        return self.select(structure, method).comparison.lesions

    def summary(self, structure: Key | None = None, method: str | None = None, *, percentile: float = 95) -> str:
        """One sentence on why the structure scores as it does."""
        return self.select(structure, method).summary(percentile)

    def overview(self, method: str | None = None, *, percentile: float = 95) -> str:
        """One line on the main problems of the whole case."""
        phrase = overview(self.worst_first(method, percentile), percentile)
        return "".join(part if isinstance(part, str) else part.title for part in phrase)

    def agreement(self) -> pandas.DataFrame:
        """The scores of ``other`` with ``rater`` as the reference: of each two humans, and of each method with each."""
        if not (panel := self.case.panel):
            raise InputError("This case has no raters besides its reference.", "Give theirs.", [{"raters": None}])
        case = replace(self.case, panel=replace(panel, protocol=self.protocol))
        order = list(panel.humans)
        # Two humans are listed once, with the earlier as the reference.
        every = [one for one in among_humans(case) if one.rater not in order[order.index(one.other) :]]
        for method, aligned in case.predictions.items():
            if aligned.human is None:
                every += with_humans(case, method, aligned)
        rows = [
            (
                case.name,
                one.structure.label,
                one.structure.name,
                one.rater or "reference",
                one.other or "reference",
                one.comparison.status.value,
                *one.values,
            )
            for one in every
        ]
        keys = [metric.key for metric in chosen_metrics(self.protocol)]
        return pandas.DataFrame(rows, columns=["case", "label", "name", "rater", "other", "status", *keys])

    def cautions(
        self, structure: Key | None = None, method: str | None = None, *, percentile: float = 95
    ) -> list[Caution]:
        """The reasons, if any, why the structure's scores are fragile."""
        return self.select(structure, method).cautions(percentile)

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *self.notes])
