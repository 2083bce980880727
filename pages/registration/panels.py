"""The panels beside a registration's viewer: a chart, and lists of structures, failures, landmarks and folds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas

from segsight.case.result import StructureScores
from segsight.plots.cohorts import accuracy_against_folding
from segsight.plots.histogram import compared_histogram
from segsight.plots.registration import tre_curve
from segsight.registration import finding, pictures
from segsight.registration.baseline import BEFORE
from segsight.registration.result import Registration
from segsight.scores.catalog import Metric, find_metric, percentile_key
from segsight.viewer import errors
from segsight.viewer.lists import Row

from ..case.panels import histogram, regions
from ..state import address
from ..viewer import components
from ..widgets import focus, show
from ..widgets.focus import ListRow
from ..widgets.selection import Selection, naming
from .overlays import JACOBIAN, LABELS, LANDMARKS

_MOST_ROWS = 200
_TRE_SHARES = {"Half": "tre_median", "75%": "tre_p75", "95%": "tre_p95"}


@dataclass(frozen=True, eq=False)
class Panels:
    """Those of one method. A pair without labels has no ``selection``."""

    registration: Registration
    method: str
    selection: Selection | None

    def chart(self, methods: Sequence[str]) -> None:
        """These methods against the pair before registration: by TRE while landmarks are looked at, or by surface."""
        selection = self.selection
        compared = list(dict.fromkeys([BEFORE, *methods]))
        has_landmarks = self.method in self.registration.landed
        if has_landmarks and (address.view().get("tab") == "Landmarks" or not selection):
            components.chart(tre_curve(self.registration, compared), "histogram", on_click=self._click_landmark)
        elif selection:
            histogram(selection, compared_histogram(selection.result, selection.scored.structure.label, compared))

    def tabs(self) -> None:
        """Only those for which the pair has the files."""
        methods = self.registration.methods
        tabs: dict[str, Callable[[], None]] = {}
        if self.selection:
            tabs["Structures"] = partial(self._structures, self.selection)
            tabs["Failures"] = partial(_failures, self.selection)
        if self.method in self.registration.landed:
            tabs["Landmarks"] = self._landmarks
        if not methods[self.method].is_linear:
            tabs["Folds"] = self._folds
        if sum(not delivered.is_linear for delivered in methods.values()) > 1:
            tabs["Trade-off"] = self._trade_off
        if tabs:
            show.tabs(tabs)

    def follow(self, target: StructureScores | str | None) -> None:
        """Show what a link in the headline is about."""
        if isinstance(target, StructureScores):
            focus.visit(target.opening().voxel, row=None, overlay=errors.SURFACE, tab="Failures", **naming(target))
        elif target == finding.LANDMARK:
            self._go_to_landmark(0)
        elif target == finding.FOLD:
            self._go_to_fold(0)
        else:
            self._go_to_fold_between_voxels()

    def _visit(self, position: np.ndarray, row: ListRow | None, overlay: str, tab: str) -> None:
        """Send the viewer to a position in RAS."""
        grid = self.selection.scored.aligned.grid if self.selection else pictures.drawing_grid(self.registration)
        if grid:
            voxel = np.rint(grid.to_index(position)).astype(int).tolist()
            focus.visit(voxel, row, overlay=overlay, tab=tab)

    def _structures(self, selection: Selection) -> None:
        worse = self.registration.worse.get(self.method, [])
        one_sided = {structure.label for structure in self.registration.one_sided(self.method)}
        listed = [scored for scored in selection.result.scored if scored.method == self.method]
        # Those that got worse come first, and those that only one image has come last.
        listed.sort(key=lambda scored: (scored.structure.title not in worse, scored.score("dice")))
        listed = sorted(listed[:_MOST_ROWS], key=lambda scored: scored.structure.label in one_sided)

        distance = find_metric(percentile_key(selection.percentile))
        metrics = [find_metric("dice"), distance]
        before = {scored.structure.label: scored for scored in selection.result.scored if scored.method == BEFORE}
        volumes = self.registration.volume_changes
        volume_changes = volumes[volumes["method"] == self.method].set_index("label")["change"]
        rows = []
        for scored in listed:
            label = scored.structure.label
            detail = ""
            if label in one_sided:
                detail = "on one side only"
            elif label in before and self.method != BEFORE:
                detail = _scores_before(before[label], metrics)
            cells = [metric.format(scored.score(metric.key)) for metric in metrics]
            cells.append(_signed_share(volume_changes.get(label, math.nan)))
            flag = "It got worse" if scored.structure.title in worse else ""
            rows.append(Row(scored.structure.title, detail, cells, flag=flag))

        def clicked(row: int) -> None:
            focus.visit(listed[row].opening().voxel, row=None, overlay=LABELS, **naming(listed[row]))

        headings = ["Worst first", "Dice", distance.short, "Volume change"]
        chosen = next((row for row, scored in enumerate(listed) if scored is selection.scored), None)
        components.places(headings, rows, "structures", clicked, chosen)

    def _worst_landmarks(self) -> pandas.DataFrame:
        """The method's landmarks, the worst first, with their TRE ``before`` as a further column."""
        table = self.registration.landmarks
        before = table[table["method"] == BEFORE]
        own = table[table["method"] == self.method].assign(before=before["tre"].to_numpy())
        return own.sort_values("tre", ascending=False)

    def _go_to_landmark(self, row: int) -> None:
        position = self._worst_landmarks()[["x", "y", "z"]].to_numpy()[row]
        self._visit(position, ListRow("landmarks", row), LANDMARKS, "Landmarks")

    def _click_landmark(self, point: dict[str, Any]) -> None:
        _case, _method, landmark, *_ = point["carried"]
        self._go_to_landmark(self._worst_landmarks()["landmark"].tolist().index(landmark))

    def _landmarks(self) -> None:
        unit = self.registration.unit
        scores = self.registration.scores[self.method]
        tre = find_metric("tre_mean")
        shares = ", ".join(f"{share} within {tre.format(scores[key])}" for share, key in _TRE_SHARES.items())
        show.words(f"{shares} {unit}.", "quiet")
        rows = [
            Row(row.landmark, cells=[tre.format(row.before), tre.format(row.tre)])
            for row in self._worst_landmarks()[:_MOST_ROWS].itertuples()
        ]
        headings = ["Landmark, worst first", f"TRE before ({unit})", f"TRE after ({unit})"]
        components.places(headings, rows, "landmarks", self._go_to_landmark, focus.current().chosen_row("landmarks"))

    def _go_to_fold(self, row: int) -> None:
        self._visit(self.registration.folds(self.method)[row].position, ListRow("folds", row), JACOBIAN, "Folds")

    def _go_to_fold_between_voxels(self) -> None:
        """No list has these, so the longest run of their voxels stands for them."""
        grid = pictures.drawing_grid(self.registration)
        if grid and (inside_out := pictures.inside_out(self.registration, self.method, grid)):
            voxel = inside_out.starts[inside_out.lengths.argmax()]
            self._visit(grid.to_world(voxel), None, JACOBIAN, "Folds")

    def _folds(self) -> None:
        folds = self.registration.folds(self.method)[:_MOST_ROWS]
        share = find_metric("ndv").format(self.registration.scores[self.method]["ndv"])
        volume = f"The non-diffeomorphic volume is {share}."
        if not folds:
            show.words(f"det J is positive wherever it is defined. {volume}", "quiet")
            return
        show.words(volume, "quiet")
        rows = []
        for number, fold in enumerate(folds, 1):
            place = finding.place_words(self.registration, self.method, fold.position)
            least = f"{fold.least:.2g}".replace("-", "−")
            rows.append(Row(f"Fold {number}", place, [f"{fold.voxels:,}", least]))
        headings = ["Largest first", "Voxels", "Least det J"]
        components.places(headings, rows, "folds", self._go_to_fold, focus.current().chosen_row("folds"))

    def _trade_off(self) -> None:
        def clicked(point: dict[str, Any]) -> None:
            _case, method, *_ = point["carried"]
            address.edit(method=method)

        components.chart(accuracy_against_folding(self.registration), "trade-off", on_click=clicked)


def _failures(selection: Selection) -> None:
    show.words(f"{selection.scored.structure.title}: {selection.scored.summary()}", "quiet")
    regions(selection)


def _scores_before(before: StructureScores, metrics: Sequence[Metric]) -> str:
    scores = ", ".join(f"{metric.short} {metric.format(before.score(metric.key))}" for metric in metrics)
    return f"before: {scores}"


def _signed_share(share: float) -> str:
    if math.isnan(share):
        return "–"
    return f"{share:+.0%}".replace("-", "−")
