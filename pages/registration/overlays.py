"""The overlays that a registration's viewer offers, with their legends, grouped by the question that they answer."""

from collections.abc import Mapping, Sequence

from segsight.plots import style
from segsight.scores.catalog import length_text
from segsight.viewer import errors
from segsight.viewer.scene import colour_bar, overlay
from segsight.viewer.types import Overlay

from ..case.scene import error_overlays
from ..widgets.selection import Selection

LABELS = "Labels"
LANDMARKS = "Landmarks"
JACOBIAN = "Jacobian"
MAGNITUDE = "Magnitude"
INVERSE = "Inverse error"
BETWEEN = "Between methods"

GREEN = "#00ff00"
MAGENTA = "#ff00ff"
DETERMINANTS = (0.0, 2.0)  # The ends of the Jacobian's colours.
REACH = 3  # In mm or px, from a slice to the landmarks that it shows.


def _grouped(name: str, question: str, overlays: Sequence[Overlay]) -> list[Overlay]:
    return [one | {"group": (name, question)} for one in overlays]


def of_anatomy(selection: Selection | None, unit: str, *, has_slices: bool) -> list[Overlay]:
    """Landmarks that come with no image or labels have no slices to lie in."""
    overlays = []
    if selection:
        overlays += [overlay(LABELS), error_overlays(selection)[errors.SURFACE]]
    which = f"landmarks within {REACH} {unit} of the slice" if has_slices else "all landmarks, seen along an axis"
    overlays.append(overlay(LANDMARKS, keys=[(style.PREDICTION, f"The error of {which}")], dim=True))
    return _grouped("Anatomy", "Do the structures and the landmarks meet?", overlays)


def of_images() -> list[Overlay]:
    overlays = [
        overlay("Edges", keys=[(style.PREDICTION, "Edges of the moving image")], dim=True),
        overlay("Flicker"),
        overlay("Checkerboard"),
        overlay("Swipe", keys=[(style.NEUTRAL, "Fixed left of the crosshair, moving right of it")]),
        overlay("Fusion", keys=[(GREEN, "Fixed"), (MAGENTA, "Moving"), ("#ffffff", "Both")]),
        overlay("Difference", bar=colour_bar("difference", "Moving − fixed, each from 0 to 1", (-1, 1))),
        overlay("Warped"),
    ]
    return _grouped("Images", "Do the images match?", overlays)


def of_motion(
    methods: Sequence[str], mean_shifts: Mapping[str, float], spans: Mapping[str, tuple[float, float]], unit: str
) -> list[Overlay]:
    """``mean_shifts`` are by method. ``spans`` are the colour scales of the maps of distances, by overlay."""
    shifts = " and ".join(f"{length_text(shift)} {unit} for {method}" for method, shift in mean_shifts.items())
    less_the_shift = f"less the mean shift of {shifts or f'0 {unit}'}"
    folds = [(style.FOLD, "det J ≤ 0"), (style.NEAR_FOLD, "Folded between voxels")]
    overlays = [
        overlay("Grid", keys=[(style.PREDICTION, f"Where the fixed grid's lines go, {less_the_shift}")], dim=True),
        overlay("Arrows", keys=[(style.PREDICTION, f"Where fixed points go, {less_the_shift}")], dim=True),
        overlay(JACOBIAN, keys=folds, bar=colour_bar("volume", "det J", DETERMINANTS), dim=True),
    ]
    titles = {
        MAGNITUDE: "How far each point moves",
        INVERSE: "How far from home a round trip ends",
        BETWEEN: f"Distance between {methods[0]} and {methods[-1]}",
    }
    for name, span in spans.items():
        overlays.append(overlay(name, bar=colour_bar("amount", f"{titles[name]} ({unit})", span), dim=True))
    return _grouped("Motion", "How does it move, and is that plausible?", overlays)
