"""The scene, as Python sends it and `static/viewer.js` reads it.

A scene has panes that move together, each a stack of layers. It also has overlays, of which the user picks one.
"""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

from .sources import Source

Colour = str
Legend = Sequence[tuple[Colour, str]]
ColourStops = Sequence[Any]


class Look(TypedDict, total=False):
    overlays: Sequence[str]  # It is drawn only under these.
    scope: Literal["one", "all"]  # Or only while one structure is shown, or all.
    origin: Sequence[int]  # The index of its first voxel in the scene's grid.
    reads: str | None  # Its name in the read-out.
    key: str  # Its name in the legend.
    colour: Colour
    opacity: float
    width: float
    contour: bool
    window: Sequence[float]
    colours: ColourStops
    tint: Colour
    blend: Literal["checker", "swipe", "flicker", "add"]
    arrows: Sequence[Sequence[Any]]
    dashed: bool
    above: float  # A surface is coloured where its error is larger.
    litRange: Sequence[float]  # And is lit where it lies in this range.
    voxel: Sequence[int]  # Of a mark.
    words: str
    reach: Sequence[float]  # How far from a slice an arrow still shows, in voxels.


# Of voxels: drawn; only read out; listed by the contact sheet; joined to their partners; and chosen by a click.
MaskKind = Literal["outline", "fill", "field", "glow", "hidden", "errors", "partners", "structures"]


class Layer(Look):
    kind: MaskKind | Literal["image", "grid", "vectors", "arrows", "mark", "mesh"]
    source: NotRequired[Source]  # The browser gets its address.


class Bar(TypedDict):
    colours: ColourStops
    label: str
    span: Sequence[float]
    grows: bool  # To the largest value that is shown.
    negative: NotRequired[ColourStops]


class Overlay(TypedDict):
    name: str
    keys: Legend
    bar: Bar | None
    dim: bool
    group: NotRequired[tuple[str, str]]  # The word under which the toolbar offers it, and the question that it answers.


class Pane(TypedDict):
    title: str
    layers: list[Layer]


class SceneGrid(TypedDict):
    shape: Sequence[int]
    spacing: list[float]
    affine: list[list[float]] | None
    unit: str
    axes: Sequence[int]
    planes: list[dict[str, Any]]
    letters: Sequence[str]


class SceneFocus(TypedDict):
    visit: str
    voxel: list[int]
    plane: int
    box: list[list[float]]
    home: list[list[float]]  # The box that Fit goes back to.
    side: str  # The mask whose surface is solid in 3D.


class Rules(TypedDict):
    """Those of `plots/style.py` that the browser needs."""

    backdrop: Colour
    dimmed: Colour
    quiet: Colour
    highlight: Colour
    alert: Colour
    faint: float
    leastReach: float
    leastSquare: float
    edge: Sequence[float]
    smoothing: dict[str, float]


class Brush(TypedDict):
    colour: Colour
    radius: float


class Chosen(TypedDict):
    """What the toolbar is set to. None leaves it to the scene."""

    overlay: str | None
    scope: str | None
    contours: bool
    pane: str | None


class Settings(TypedDict, total=False):
    windows: dict[str, tuple[float, float]]
    name: str  # Of a saved picture.
    contourKeys: Legend
    scope: Literal["one", "all"]
    structure: str  # The chosen one's label. With it come the 3D view, the contact sheet and the key for failures.
    edges: bool  # Voxels are drawn as squares.
    frames: dict[str, Any]  # `all` those of a series in time, and the one `shown`.
    numbering: Sequence[int]  # What is added to an index before it is shown.
    mainPane: int  # The one that is read out, until the pointer is in another.
    hasFigure: bool
    hint: str
    tools: bool
    brush: Brush
    enclosed: dict[str, str]  # By address, the `enclosure` of data that comes with the scene.


class Scene(Settings):
    identity: str
    grid: SceneGrid
    panes: list[Pane]
    overlays: list[Overlay]
    focus: SceneFocus
    rules: Rules
