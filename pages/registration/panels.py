"""The panels around a registration's viewer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from segsight.case.result import StructureScores
from segsight.plots.cohorts import accuracy_against_folding
from segsight.plots.histogram import compared_histogram
from segsight.plots.registration import tre_curve
from segsight.registration import finding, pictures
from segsight.registration.baseline import BEFORE
from segsight.registration.result import Registration
from segsight.report import display, export
from segsight.scores.catalog import find_metric, percentile_key
from segsight.scores.registration import SIMILARITY_CAUTION
from segsight.viewer import errors
from segsight.viewer.lists import Row

from ..case.panels import histogram, regions
from ..state import address
from ..viewer import components
from ..widgets import focus, show
from ..widgets.selection import Selection, naming
from .scene import JACOBIAN, LABELS, LANDMARKS

_TILES = ("dice_mean", "hd95_mean", "tre_mean", "folding", "sdlogj", "nmi", "ice_mean", "ndv")
_OF_THE_MOTION = ("folding", "sdlogj", "ice_mean", "ndv")  # These have no value worth giving before registration.
_OF_A_FIELD = ("folding", "sdlogj", "ndv")
_MOST_TILES = 6
_LISTED = 200


@dataclass(frozen=True, eq=False)
class Panels:
    registration: Registration
    method: str
    selection: Selection | None

    def headline(self) -> None:
        registration, method = self.registration, self.method
        parts = finding.finding(registration, method)
        linked = [(part.words, None if part.target is None else number) for number, part in enumerate(parts)]
        components.sentence(linked, "finding", lambda number: self._follow(parts[number].target))
        after, before = registration.scores[method], None if method == BEFORE else registration.scores.get(BEFORE)
        tiles = []
        trivial = _OF_A_FIELD if registration.methods[method].is_linear else ()
        for metric in [find_metric(key) for key in _TILES if not (np.isnan(after[key]) or key in trivial)][
            :_MOST_TILES
        ]:
            sides = [before, after] if before and metric.key not in _OF_THE_MOTION else [after]
            value = " → ".join(metric.format(side[metric.key]) for side in sides)
            value = f"{value} {metric.symbol(registration.unit, '')}".rstrip()
            tiles.append(show.metric_tile(metric, value, registration.unit, 0))
        show.tiles(tiles)

    def _follow(self, target: StructureScores | str | None) -> None:
        registration, method = self.registration, self.method
        if isinstance(target, StructureScores):
            focus.visit(target.opening().voxel, None, overlay=errors.SURFACE, tab="Failures", **naming(target))
        elif target == finding.LANDMARK:
            self._go_to_landmark(0)
        elif target == finding.FOLD:
            self._visit(registration.folds(method)[0].position, ("folds", 0), JACOBIAN, "Folds")
        elif (grid := pictures.drawing_grid(registration)) and (
            lost := pictures.inside_out(registration, method, grid)
        ):
            self._visit(grid.to_world(lost.starts[lost.lengths.argmax()]), None, JACOBIAN, "Folds")

    def beside_the_viewer(self, methods: Sequence[str]) -> None:
        registration, method, selection = self.registration, self.method, self.selection
        tabs: dict[str, Callable[[], None]] = {}
        if selection:
            tabs |= {"Structures": self.structures, "Failures": self.failures}
        if method in registration.landed:
            tabs["Landmarks"] = self.landmarks
        if not registration.methods[method].is_linear:
            tabs["Folds"] = self.folds
        if sum(not one.is_linear for one in registration.methods.values()) > 1:
            tabs["Trade-off"] = self.trade_off
        shown = list(dict.fromkeys([BEFORE, *methods]))
        if method in registration.landed and (address.view().get("tab") == "Landmarks" or not selection):
            components.chart(tre_curve(registration, shown), "histogram", on_click=self._click_landmark)
        elif selection:
            histogram(selection, compared_histogram(selection.result, selection.scored.structure.label, shown))
        if tabs:
            show.tabs(tabs)

    def _visit(self, position: np.ndarray, row: tuple[str, int] | None, overlay: str, tab: str) -> None:
        if grid := self.selection.scored.aligned.grid if self.selection else pictures.drawing_grid(self.registration):
            focus.visit(np.rint(grid.to_index(position)).astype(int).tolist(), row=row, overlay=overlay, tab=tab)

    def structures(self) -> None:
        """Those that got worse come first."""
        selection = self.selection
        assert selection
        result, worse = selection.result, self.registration.worse.get(self.method, [])
        metrics = find_metric("dice"), find_metric(percentile_key(selection.percentile))
        before = {one.structure.label: one for one in result.scored if one.method == BEFORE}
        ordered = [one for one in result.scored if one.method == self.method]
        ordered = sorted(ordered, key=lambda one: (one.structure.title not in worse, one.score("dice")))[:_LISTED]
        volumes = self.registration.volume_changes
        changes = volumes[volumes["method"] == self.method].set_index("label")["change"]
        lone = {one.label for one in self.registration.one_sided(self.method)}
        rows = []
        ordered.sort(key=lambda one: one.structure.label in lone)
        for one in ordered:
            label, change = one.structure.label, changes.get(one.structure.label, math.nan)
            scores = (f"{metric.short} {metric.format(before[label].score(metric.key))}" for metric in metrics)
            was = f"before: {', '.join(scores)}" if label in before and self.method != BEFORE else ""
            cells = [metric.format(one.score(metric.key)) for metric in metrics]
            cells.append("–" if math.isnan(change) else f"{change:+.0%}".replace("-", "−"))
            flag = "It got worse" if one.structure.title in worse else ""
            rows.append(Row(one.structure.title, "on one side only" if label in lone else was, cells, flag=flag))

        def clicked(row: int) -> None:
            focus.visit(ordered[row].opening().voxel, None, overlay=LABELS, **naming(ordered[row]))

        headings = ["Worst first", "Dice", metrics[1].short, "Volume change"]
        chosen = next((n for n, one in enumerate(ordered) if one is selection.scored), None)
        components.places(headings, rows, "structures", clicked, chosen)

    def failures(self) -> None:
        assert self.selection
        show.words(f"{self.selection.scored.structure.title}: {self.selection.scored.summary()}", "quiet")
        regions(self.selection)

    @property
    def _landmarks(self) -> Any:
        """The worst first, with the TRE ``before``."""
        table = self.registration.landmarks
        own = table[table["method"] == self.method].assign(before=table["tre"][table["method"] == BEFORE].to_numpy())
        return own.sort_values("tre", ascending=False)

    def _go_to_landmark(self, row: int) -> None:
        self._visit(self._landmarks[["x", "y", "z"]].to_numpy()[row], ("landmarks", row), LANDMARKS, "Landmarks")

    def _click_landmark(self, point: dict[str, Any]) -> None:
        self._go_to_landmark(self._landmarks["landmark"].tolist().index(point["carried"][2]))

    def landmarks(self) -> None:
        unit, scores, tre = self.registration.unit, self.registration.scores[self.method], find_metric("tre_mean")
        shares = {"Half": "tre_median", "75%": "tre_p75", "95%": "tre_p95"}
        told = ", ".join(f"{share} within {tre.format(scores[key])}" for share, key in shares.items())
        show.words(f"{told} {unit}.", "quiet")
        rows = [
            Row(row.landmark, "", [tre.format(value) for value in (row.before, row.tre)])
            for row in self._landmarks[:_LISTED].itertuples()
        ]
        headings = ["Landmark, worst first", f"TRE before ({unit})", f"TRE after ({unit})"]
        components.places(headings, rows, "landmarks", self._go_to_landmark, focus.current().chosen_row("landmarks"))

    def folds(self) -> None:
        folds = self.registration.folds(self.method)[:_LISTED]
        share = find_metric("ndv").format(self.registration.scores[self.method]["ndv"])
        positive = "" if folds else "det J is positive wherever it is defined. "
        show.words(f"{positive}The non-diffeomorphic volume is {share}.", "quiet")
        if not folds:
            return
        rows = [
            Row(
                f"Fold {n}",
                finding.place_words(self.registration, self.method, fold.position),
                [f"{fold.voxels:,}", f"{fold.least:.2g}".replace("-", "−")],
            )
            for n, fold in enumerate(folds, 1)
        ]

        def clicked(row: int) -> None:
            self._visit(folds[row].position, ("folds", row), JACOBIAN, "Folds")

        components.places(
            ["Largest first", "Voxels", "Least det J"], rows, "folds", clicked, focus.current().chosen_row("folds")
        )

    def trade_off(self) -> None:
        figure = accuracy_against_folding(self.registration)
        components.chart(figure, "trade-off", on_click=lambda point: address.edit(method=point["carried"][1]))

    def all_methods(self) -> None:
        registration = self.registration
        with st.container(horizontal=True, vertical_alignment="bottom"):
            show.words("Every method", "heading")
            has_volumes = len(registration.volume_changes) > 0
            for name in ["summary.csv", *["volumes.csv"] * has_volumes, *["landmarks.csv"] * bool(registration.landed)]:
                show.download(name, name, lambda name=name: export.registration_files(registration)[name])
        show.cells(display.registration_cells(registration.summary, registration.unit, meanings=True))
        if registration.summary["mse"].notna().any():
            show.words(SIMILARITY_CAUTION, "quiet")
