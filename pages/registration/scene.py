"""What the viewer draws for a registration: a pane for each method, with the layers of every overlay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Unpack

import numpy as np

from segsight.failures.framing import preferred_planes
from segsight.geometry.grid import Grid
from segsight.geometry.volume import Volume
from segsight.masks.mask import Mask
from segsight.plots import style
from segsight.registration import pictures
from segsight.registration.baseline import BEFORE
from segsight.registration.result import Registration
from segsight.viewer import errors, scene
from segsight.viewer.payloads import Part
from segsight.viewer.types import Layer, Look, Overlay, Scene, Settings

from ..case.scene import place_of, structure_layers
from ..state import cache
from ..widgets import focus
from ..widgets.selection import Selection
from . import overlays
from .overlays import BETWEEN, DETERMINANTS, GREEN, INVERSE, JACOBIAN, LABELS, LANDMARKS, MAGENTA, MAGNITUDE, REACH

_BLENDS: dict[str, Literal["checker", "swipe", "flicker"]] = {
    "Checkerboard": "checker",
    "Swipe": "swipe",
    "Flicker": "flicker",
}

_MakeImage = Callable[[Registration, str, Grid], Volume | None]  # From the registration, a method and a grid.
_Layers = dict[str, list[Layer]]  # What each overlay adds to the fixed image, by its name.


@dataclass(frozen=True, eq=False)
class _Drawer:
    """Makes the layers of the ``methods`` that are shown, of which the last is the chosen one. All share each scale.

    A layer may outlive its page, so this holds the request, and asks the cache for the registration.
    """

    request: cache.Request
    methods: Sequence[str]
    grid: Grid

    @classmethod
    def of(cls, request: cache.Request, methods: Sequence[str]) -> "_Drawer":
        grid = pictures.drawing_grid(cache.registration(request))
        assert grid
        return cls(request, methods, grid)

    @property
    def registration(self) -> Registration:
        return cache.registration(self.request)

    def image(self, method: str, name: str, make: _MakeImage, **look: Unpack[Look]) -> Layer:
        """It is made only when the browser asks for it."""

        def load() -> Volume:
            image = make(self.registration, method, self.grid)
            assert image is not None
            return image

        return scene.image_layer((self.request, method, name), load, self.grid, **look)

    def fixed(self) -> Layer | None:
        if not self.registration.fixed.image:
            return None
        return self.image("", "fixed", lambda registration, *_: registration.fixed.image, reads="Fixed")

    def images(self, method: str) -> _Layers:
        """The warped image, and the ways of comparing it with the fixed one."""
        delivered = self.registration.methods[method]
        moving = delivered.image or (delivered.transform and self.registration.moving.image)
        if not moving:
            return {}
        warped = self.image(method, "warped", Registration.warped, window=moving.window, reads="Moving")
        layers = {"Warped": [warped]}
        fixed = self.fixed()
        if not fixed:
            return layers
        for name, blend in _BLENDS.items():
            layers[name] = [warped | {"blend": blend}]
        layers["Fusion"] = [fixed | {"tint": GREEN, "reads": None}, warped | {"blend": "add", "tint": MAGENTA}]
        signed = Look(window=(-1, 1), colours=style.colour_stops("difference"), reads="Difference")
        layers["Difference"] = [self.image(method, "difference", pictures.difference, **signed)]
        lines = Look(window=(0, 1), blend="add", tint=style.PREDICTION)
        layers["Edges"] = [self.image(method, "edges", pictures.edges, **lines)]
        return layers

    def distance_map(self, name: str, registration: Registration, method: str, grid: Grid) -> Volume | None:
        """That of the overlay `MAGNITUDE`, `INVERSE` or `BETWEEN`."""
        if name == INVERSE:
            return registration.inverse_error(method, grid)
        if name == MAGNITUDE:
            return registration.distance(method, BEFORE, grid)
        other = next((one for one in self.methods if one != method), BEFORE)
        return registration.distance(method, other, grid)

    def spans(self) -> dict[str, tuple[float, float]]:
        """The colour scale of each `distance_map` that there is."""
        names = [MAGNITUDE, INVERSE]
        if len(self.methods) > 1 and BEFORE not in self.methods:
            names.append(BETWEEN)
        largest = {name: _largest(self.request, tuple(self.methods), name) for name in names}
        return {name: (0, most) for name, most in largest.items() if most}

    def motion(self, method: str) -> _Layers:
        delivered = self.registration.methods[method]
        if not delivered.transform:
            return {}
        moves = self.image(method, "moves", pictures.moves, colour=style.PREDICTION)
        layers: _Layers = {"Grid": [moves | {"kind": "grid"}], "Arrows": [moves | {"kind": "vectors"}]}
        for name, span in self.spans().items():
            if name == INVERSE and not delivered.inverse:
                continue
            reads = f"{name} ({self.grid.unit})"
            look = Look(window=span, colours=style.colour_stops("amount"), opacity=0.68, reads=reads)
            layers[name] = [self.image(method, f"{name} {self.methods}", partial(self.distance_map, name), **look)]
        layers[JACOBIAN] = self._jacobian(method)
        return layers

    def _jacobian(self, method: str) -> list[Layer]:
        """The determinant in colour, and any folds on top of it."""

        def folded() -> list[Part]:
            return [Part(Mask.from_array(pictures.jacobian(self.registration, method, self.grid).array <= 0))]

        def inside_out() -> list[Part]:
            return [Part(pictures.inside_out(self.registration, method, self.grid))]

        look = Look(window=DETERMINANTS, colours=style.colour_stops("volume"), blend="add", reads="det J")
        layers = [self.image(method, "jacobian", pictures.jacobian, **look)]
        for key, parts, colour in (("ndv", inside_out, style.NEAR_FOLD), ("folding", folded, style.FOLD)):
            if self.registration.scores[method][key] > 0:
                layers.append(scene.mask_layer("fill", (self.request, method, key), parts, colour=colour, opacity=1))
        return layers

    def landmarks(self, method: str) -> _Layers:
        if method not in self.registration.landed:
            return {}
        if self.registration.grid:
            reach = np.maximum(REACH / self.grid.spacing, 0.5)
        else:  # With nothing to slice, every view shows them all.
            reach = np.array(self.grid.shape)
        arrows = pictures.arrows(self.registration, method, self.grid)
        return {LANDMARKS: [{"kind": "arrows", "arrows": arrows, "colour": style.PREDICTION, "reach": reach.tolist()}]}

    def labels(self, method: str, selection: Selection | None) -> list[Layer]:
        """The Case page's layers. Their outlines show only under the overlays that are about labels."""
        if not selection:
            return []
        scored = next((one for one in selection.shown if one.method == method), None)
        if not scored:
            return []
        sides = ("Fixed label", "Moving label")
        layers = structure_layers(selection, scored, self.grid, sides, tinted=not self.registration.fixed.image)
        return [layer | {"overlays": [LABELS, errors.SURFACE]} if layer.get("contour") else layer for layer in layers]

    def every_overlay(self, selection: Selection | None) -> list[Overlay]:
        unit = self.grid.unit
        mean_shifts = {
            method: _common_shift(self.request, method)
            for method in self.methods
            if method != BEFORE and self.registration.methods[method].transform
        }
        return [
            *overlays.of_anatomy(selection, unit, has_slices=bool(self.registration.grid)),
            *overlays.of_images(),
            *overlays.of_motion(self.methods, mean_shifts, self.spans(), unit),
        ]

    def place(self, selection: Selection | None) -> scene.Place:
        """Registration is judged on the whole image, so the view zooms in only for a click."""
        clicked = focus.current()
        if not selection:
            middle = (np.array(self.grid.shape) // 2).tolist()
            visit = (self.request, self.methods[-1], clicked.voxel, clicked.clicks)
            return scene.Place(clicked.voxel or middle, visit)
        place = place_of(selection, self.grid, preferred_planes(self.grid)[0])
        return place if clicked.voxel else replace(place, box=None)


@cache.remember(32)
def _largest(request: cache.Request, methods: tuple[str, ...], name: str) -> float:
    """About where a `distance_map`'s values end, or 0 if no method has the map."""
    drawer = _Drawer.of(request, methods)
    coarse = pictures.coarse(drawer.grid)
    maps = [drawer.distance_map(name, drawer.registration, method, coarse) for method in methods]
    known = [one.array[np.isfinite(one.array)] for one in maps if one]
    if not known:
        return 0
    most = max((float(values.max()) for values in known if len(values)), default=0)
    shortest_scale = 0.1 * drawer.grid.spacing.min()
    return float(f"{max(most, shortest_scale):.2g}")


@cache.remember(32)
def _common_shift(request: cache.Request, method: str) -> float:
    drawer = _Drawer.of(request, [method])
    return float(np.linalg.norm(pictures.common_shift(drawer.registration, method, drawer.grid)))


def registration_scene(request: cache.Request, methods: Sequence[str], selection: Selection | None) -> Scene:
    """It offers only the overlays that have something to draw in one of its panes."""
    drawer = _Drawer.of(request.for_reading(), methods)
    fixed = drawer.fixed()
    panes = []
    drawn: set[str] = set()
    for method in methods:
        layers = [fixed] if fixed else []
        by_overlay = drawer.images(method) | drawer.motion(method) | drawer.landmarks(method)
        for name, added in by_overlay.items():
            layers += [layer | {"overlays": [name]} for layer in added]
            drawn.add(name)
        if labels := drawer.labels(method, selection):
            layers += labels
            drawn |= {LABELS, errors.SURFACE}
        panes.append((method, layers))
    offered = [one for one in drawer.every_overlay(selection) if one["name"] in drawn] or [scene.overlay("Image")]

    settings = Settings(
        windows=scene.windows(drawer.registration.fixed.image),
        name=f"{request.case.name} registration",
        contourKeys=[(style.REFERENCE, "Fixed labels"), (style.PREDICTION, "Moving labels")],
        scope="all",
        mainPane=len(panes) - 1,
    )
    if selection:
        settings |= Settings(structure=str(selection.scored.structure.label), edges=selection.drawing.voxel_edges)
    return scene.scene(request.case.shared, drawer.grid, panes, offered, drawer.place(selection), **settings)
