"""Building the scene that a page tells the viewer to draw."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np

from ..failures.framing import Box
from ..geometry.anatomy import planes
from ..geometry.grid import LETTERS, Frame, Grid
from ..geometry.volume import Volume
from ..plots import style
from . import payloads
from .payloads import Part
from .sources import Source, digest
from .types import Bar, Layer, Look, MaskKind, Overlay, Rules, Scene, SceneFocus, Settings

# Level and width in Hounsfield units.
_CT_WINDOWS = {
    "Soft tissue": (40, 400),
    "Lung": (-600, 1500),
    "Bone": (400, 1800),
    "Liver": (60, 160),
    "Brain": (40, 80),
}
_RULES = Rules(
    backdrop=style.BACKDROP,
    dimmed=style.DIMMED,
    quiet=style.QUIET_SURFACE,
    highlight=style.HIGHLIGHT,
    alert=style.ERRORS[1],
    faint=style.FAINT,
    leastReach=style.LEAST_REACH,
    leastSquare=style.LEAST_SQUARE,
    edge=style.BAND_EDGE,
    smoothing={"passes": style.SMOOTHING_PASSES, "pointsPerPass": style.POINTS_PER_PASS, "mostShift": style.MOST_SHIFT},
)


@dataclass(frozen=True)
class Place:
    """Where a scene opens. The viewer goes there again when ``visit`` changes. Without boxes, it shows the grid."""

    voxel: Sequence[int]
    visit: object = None
    plane: int = 0
    box: Box | None = None
    home: Box | None = None
    side: str = "Prediction"


def image_layer(
    identity: object,
    load: Callable[[], Volume],
    grid: Grid,
    overview_voxels: int = payloads.OVERVIEW_VOXELS,
    **look: Unpack[Look],
) -> Layer:
    token = digest((identity, grid.shape, grid.affine.tolist()))
    source = Source(token, lambda query: payloads.block(load(), grid, query, overview_voxels))
    return {"kind": "image", "source": source, **look}


def mask_layer(kind: MaskKind, identity: object, parts: Callable[[], Sequence[Part]], **look: Unpack[Look]) -> Layer:
    """An ``outline`` or a ``fill`` has a ``colour``. A ``field`` or a ``glow`` takes the overlay's colour bar."""
    return {"kind": kind, "source": Source(digest(identity), lambda query: payloads.sparse(parts()), parts), **look}


def contour_layers(
    identity: object,
    reference: Callable[[], Sequence[Part]],
    prediction: Callable[[], Sequence[Part]],
    **look: Unpack[Look],
) -> list[Layer]:
    """The casings, then the reference's line and the prediction's."""
    lines = [
        mask_layer("outline", (identity, "reference"), reference, **look)
        | {"colour": style.REFERENCE, "width": style.REFERENCE_WIDTH, "contour": True},
        mask_layer("outline", (identity, "prediction"), prediction, **look)
        | {"colour": style.PREDICTION, "width": style.PREDICTION_WIDTH, "contour": True},
    ]
    casing: Look = {"colour": style.CASING, "opacity": style.CASING_OPACITY}
    return [*(line | casing | {"width": line["width"] + style.CASING_WIDTH} for line in lines), *lines]


def overlay(name: str, *, keys: Sequence[tuple[str, str]] = (), bar: Bar | None = None, dim: bool = False) -> Overlay:
    """``keys`` are the legend's colours and words. Under a ``dim`` overlay the image is darker."""
    return {"name": name, "keys": list(keys), "bar": bar, "dim": dim}


def colour_bar(colour_map: str, label: str, span: Sequence[float], *, grows: bool = False) -> Bar:
    return {"colours": style.colour_stops(colour_map), "label": label, "span": span, "grows": grows}


def windows(image: Volume | None) -> dict[str, tuple[float, float]]:
    """The intensities shown as black and as white under each preset. The first is the default."""
    if image is None:
        return {}
    if image.is_ct:
        return {name: (level - width / 2, level + width / 2) for name, (level, width) in _CT_WINDOWS.items()}
    return {"Automatic": image.window}


def focus(identity: object, grid: Grid, place: Place) -> SceneFocus:
    whole = np.zeros(3), np.array(grid.shape)
    return {
        "visit": digest((identity, place.visit)),
        "voxel": np.asarray(place.voxel).tolist(),
        "plane": place.plane,
        "box": np.asarray(place.box or whole).tolist(),
        "home": np.asarray(place.home or whole).tolist(),
        "side": place.side,
    }


def scene(
    identity: object,
    grid: Grid,
    panes: Sequence[tuple[str, Sequence[Layer]]],
    overlays: Sequence[Overlay],
    place: Place,
    **settings: Unpack[Settings],
) -> Scene:
    """The viewer keeps its window for one ``identity``."""
    return {
        "identity": digest(identity),
        "grid": {
            "shape": grid.shape,
            "spacing": grid.spacing.tolist(),
            "affine": grid.affine[:3].tolist() if grid.frame is Frame.PATIENT else None,
            "unit": grid.unit,
            "axes": grid.axes,
            "planes": [asdict(plane) for plane in planes(grid)],
            "letters": [ends[1] for ends in LETTERS] if grid.frame is Frame.PATIENT else [],
        },
        "panes": [{"title": title, "layers": list(layers)} for title, layers in panes],
        "overlays": list(overlays),
        "contourKeys": [(style.REFERENCE, "Reference"), (style.PREDICTION, "Prediction")],
        "focus": focus(identity, grid, place),
        "rules": _RULES,
        **settings,
    }


def layers_of(made: Scene) -> list[Layer]:
    return [layer for pane in made["panes"] for layer in pane["layers"]]


def addressed(layer: Layer) -> dict[str, Any]:
    return {**layer, "source": layer["source"].address} if "source" in layer else dict(layer)


def as_sent(made: Scene) -> dict[str, Any]:
    """With each source as its address."""
    return {**made, "panes": [{**pane, "layers": list(map(addressed, pane["layers"]))} for pane in made["panes"]]}
