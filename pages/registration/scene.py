"""The viewer's scene for a registration. Its overlays are grouped by the question that they answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np

from segsight.failures.framing import preferred_planes
from segsight.geometry.grid import Grid
from segsight.geometry.volume import Volume
from segsight.masks.mask import Mask
from segsight.plots import style
from segsight.registration import pictures
from segsight.registration.baseline import BEFORE
from segsight.registration.result import Registration
from segsight.scores.catalog import length_text
from segsight.viewer import errors, scene
from segsight.viewer.payloads import Part
from segsight.viewer.scene import colour_bar, overlay
from segsight.viewer.types import Layer, Look, Overlay, Scene, Settings

from ..case.scene import error_overlays, place_of, structure_layers
from ..state import cache
from ..widgets import focus
from ..widgets.selection import Selection

LABELS, LANDMARKS, JACOBIAN = "Labels", "Landmarks", "Jacobian"
MAGNITUDE, INVERSE, BETWEEN = "Magnitude", "Inverse error", "Between methods"
_ANATOMY = "Anatomy", "Do the structures and the landmarks meet?"
_IMAGES = "Images", "Do the images match?"
_MOTION = "Motion", "How does it move, and is that plausible?"
_BLENDS: dict[str, Literal["checker", "swipe", "flicker"]] = {
    "Checkerboard": "checker",
    "Swipe": "swipe",
    "Flicker": "flicker",
}
_GREEN, _MAGENTA = "#00ff00", "#ff00ff"
_DETERMINANTS = (0.0, 2.0)
_REACH = 3  # In mm or px, from a slice to the landmarks that it shows.

Drawn = Iterator[tuple[str, list[Layer]]]  # What each overlay adds to the fixed image.


@dataclass(frozen=True, eq=False)
class _Drawer:
    """The last of the ``methods`` is the chosen one. All share each scale."""

    request: cache.Request
    methods: Sequence[str]
    grid: Grid

    @property
    def registration(self) -> Registration:
        return cache.registration(self.request)

    def image(self, method: str, name: str, make: Callable[..., Any], **look: Unpack[Look]) -> Layer:
        """``make`` takes the registration, the method and the grid."""
        identity = self.request, method, name
        return scene.image_layer(identity, lambda: make(self.registration, method, self.grid), self.grid, **look)

    @property
    def fixed(self) -> list[Layer]:
        if not self.registration.fixed.image:
            return []
        return [self.image("", "fixed", lambda one, *_: one.fixed.image, reads="Fixed")]

    def images(self, method: str) -> Drawn:
        delivered = self.registration.methods[method]
        if not (moving := delivered.image or (delivered.transform and self.registration.moving.image)):
            return
        warped = self.image(method, "warped", Registration.warped, window=moving.window, reads="Moving")
        yield "Warped", [warped]
        for fixed in self.fixed:
            yield from ((name, [warped | {"blend": blend}]) for name, blend in _BLENDS.items())
            yield "Fusion", [fixed | {"tint": _GREEN, "reads": None}, warped | {"blend": "add", "tint": _MAGENTA}]
            signed = Look(window=(-1, 1), colours=style.colour_stops("difference"), reads="Difference")
            yield "Difference", [self.image(method, "difference", pictures.difference, **signed)]
            yield (
                "Edges",
                [self.image(method, "edges", pictures.edges, window=(0, 1), blend="add", tint=style.PREDICTION)],
            )

    def lengths(self, name: str, method: str) -> Callable[[Registration, str, Grid], Volume | None]:
        other = next((one for one in self.methods if one != method), BEFORE) if name == BETWEEN else BEFORE
        return Registration.inverse_error if name == INVERSE else lambda one, own, grid: one.distance(own, other, grid)

    @property
    def spans(self) -> dict[str, tuple[float, float]]:
        """Of the maps of distances that there are."""
        names = [MAGNITUDE, INVERSE, *[BETWEEN] * (len(self.methods) > 1 and BEFORE not in self.methods)]
        return {name: (0, most) for name in names if (most := _largest(self.request, tuple(self.methods), name))}

    def motion(self, method: str) -> Drawn:
        delivered = self.registration.methods[method]
        if not delivered.transform:
            return
        moves = self.image(method, "moves", pictures.moves, colour=style.PREDICTION)
        yield "Grid", [moves | {"kind": "grid"}]
        yield "Arrows", [moves | {"kind": "vectors"}]
        for name, span in self.spans.items():
            if name != INVERSE or delivered.inverse:
                look = Look(window=span, colours=style.colour_stops("amount"), opacity=0.68)
                look["reads"] = f"{name} ({self.grid.unit})"
                yield name, [self.image(method, f"{name} {self.methods}", self.lengths(name, method), **look)]

        def folded() -> list[Part]:
            return [Part(Mask.from_array(pictures.jacobian(self.registration, method, self.grid).array <= 0))]

        def inside_out() -> list[Part]:
            return [Part(pictures.inside_out(self.registration, method, self.grid))]

        look = Look(window=_DETERMINANTS, colours=style.colour_stops("volume"), blend="add", reads="det J")
        layers = [self.image(method, "jacobian", pictures.jacobian, **look)]
        for key, parts, colour in (("ndv", inside_out, style.NEAR_FOLD), ("folding", folded, style.FOLD)):
            if self.registration.scores[method][key] > 0:
                layers.append(scene.mask_layer("fill", (self.request, method, key), parts, colour=colour, opacity=1))
        yield JACOBIAN, layers

    def landmarks(self, method: str) -> Drawn:
        if method in self.registration.landed:
            reach = np.maximum(_REACH / self.grid.spacing, 0.5) if self.registration.grid else np.array(self.grid.shape)
            arrows = pictures.arrows(self.registration, method, self.grid)
            yield LANDMARKS, [{"kind": "arrows", "arrows": arrows, "colour": style.PREDICTION, "reach": reach.tolist()}]

    def overlays(self, selection: Selection | None) -> list[Overlay]:
        registration, unit, method = self.registration, self.grid.unit, self.methods[-1]
        near = (
            f"landmarks within {_REACH} {unit} of the slice"
            if registration.grid
            else "all landmarks, seen along an axis"
        )
        anatomy = [overlay(LABELS), error_overlays(selection)[errors.SURFACE]] if selection else []
        anatomy.append(overlay(LANDMARKS, keys=[(style.PREDICTION, f"The error of {near}")], dim=True))
        images = [
            overlay("Edges", keys=[(style.PREDICTION, "Edges of the moving image")], dim=True),
            overlay("Flicker"),
            overlay("Checkerboard"),
            overlay("Swipe", keys=[(style.NEUTRAL, "Fixed left of the crosshair, moving right of it")]),
            overlay("Fusion", keys=[(_GREEN, "Fixed"), (_MAGENTA, "Moving"), ("#ffffff", "Both")]),
            overlay("Difference", bar=colour_bar("difference", "Moving − fixed, each from 0 to 1", (-1, 1))),
            overlay("Warped"),
        ]
        shifts = (
            f"{length_text(_common_shift(self.request, one))} {unit} for {one}"
            for one in self.methods
            if one != BEFORE and registration.methods[one].transform
        )
        less = f"less the mean shift of {' and '.join(shifts) or f'0 {unit}'}"
        titles = {
            MAGNITUDE: "How far each point moves",
            INVERSE: "How far from home a round trip ends",
            BETWEEN: f"Distance between {self.methods[0]} and {method}",
        }
        folds = [(style.FOLD, "det J ≤ 0"), (style.NEAR_FOLD, "Folded between voxels")]
        motion = [
            overlay("Grid", keys=[(style.PREDICTION, f"Where the fixed grid's lines go, {less}")], dim=True),
            overlay("Arrows", keys=[(style.PREDICTION, f"Where fixed points go, {less}")], dim=True),
            overlay(JACOBIAN, keys=folds, bar=colour_bar("volume", "det J", _DETERMINANTS), dim=True),
            *(
                overlay(name, bar=colour_bar("amount", f"{titles[name]} ({unit})", span), dim=True)
                for name, span in self.spans.items()
            ),
        ]
        groups = (_ANATOMY, anatomy), (_IMAGES, images), (_MOTION, motion)
        return [one | {"group": group} for group, own in groups for one in own]


def _drawer(request: cache.Request, methods: Sequence[str]) -> _Drawer:
    grid = pictures.drawing_grid(cache.registration(request))
    assert grid
    return _Drawer(request, methods, grid)


@cache.remember(32)
def _largest(request: cache.Request, methods: tuple[str, ...], name: str) -> float:
    """About where a map's values end, or 0 if no method has the map."""
    drawer = _drawer(request, methods)
    maps = [drawer.lengths(name, one)(drawer.registration, one, pictures.coarse(drawer.grid)) for one in methods]
    if not (known := [one.array[np.isfinite(one.array)] for one in maps if one]):
        return 0
    most = max((float(values.max()) for values in known if len(values)), default=0)
    return float(f"{max(most, 0.1 * drawer.grid.spacing.min()):.2g}")


@cache.remember(32)
def _common_shift(request: cache.Request, method: str) -> float:
    drawer = _drawer(request, [method])
    return float(np.linalg.norm(pictures.common_shift(drawer.registration, method, drawer.grid)))


def registration_scene(request: cache.Request, methods: Sequence[str], selection: Selection | None) -> Scene:
    drawer = _drawer(request.for_reading(), methods)
    registration, grid, panes, used = drawer.registration, drawer.grid, [], set()
    for method in methods:
        layers = drawer.fixed
        for name, added in (*drawer.images(method), *drawer.motion(method), *drawer.landmarks(method)):
            layers += [layer | {"overlays": [name]} for layer in added]
            used.add(name)
        for scored in selection.shown if selection else ():
            if selection and scored.method == method:
                sides = "Fixed label", "Moving label"
                drawn = structure_layers(selection, scored, grid, sides, tinted=not registration.fixed.image)
                layers += [
                    layer | {"overlays": [LABELS, errors.SURFACE]} if layer.get("contour") else layer for layer in drawn
                ]
                used |= {LABELS, errors.SURFACE}
        panes.append((method, layers))

    clicked = focus.current()
    visit = drawer.request, methods[-1], clicked.voxel, clicked.clicks
    place = scene.Place(clicked.voxel or (np.array(grid.shape) // 2).tolist(), visit)
    settings = Settings(
        windows=scene.windows(registration.fixed.image),
        name=f"{request.case.name} registration",
        contourKeys=[(style.REFERENCE, "Fixed labels"), (style.PREDICTION, "Moving labels")],
        scope="all",
        mainPane=len(panes) - 1,
    )
    if selection:
        place = place_of(selection, grid, preferred_planes(grid)[0])
        settings |= Settings(structure=str(selection.scored.structure.label), edges=selection.drawing.voxel_edges)
    if not clicked.voxel:  # Registration is judged on the whole image, so the view zooms in only for a click.
        place = replace(place, box=None)
    overlays = [one for one in drawer.overlays(selection) if one["name"] in used] or [overlay("Image")]
    return scene.scene(request.case.shared, grid, panes, overlays, place, **settings)
