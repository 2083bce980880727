"""The fixed and the moving side of a registration."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..geometry.grid import Frame, Grid
from ..geometry.volume import Volume
from ..io.contours import Contours
from ..io.formats.containers import Wanted
from ..io.labels import Labels
from ..io.raster import Raster
from ..io.read import Source, open_source, read_image
from ..io.tables.landmarks import SPACES, Landmarks, read_landmarks
from ..masks.segmentation import Segmentation
from ..options import Protocol, plain_name

BEFORE = "before"  # The unregistered pair, as a method.
# Where ITK puts a picture: its columns along x and its rows along y, in LPS.
_PICTURE = np.array([[0, -1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])


def in_world(grid: Grid, is_picture: bool, protocol: Protocol) -> Grid:
    """A grid with no header gets the place that registration tools give it."""
    if grid.frame is not Frame.INDEX:
        if protocol.spacing:
            raise InputError("A spacing is only for files with no header: a transform belongs to the header's world.")
        return grid
    if is_picture and grid.ndim == 2:
        grid = replace(grid, affine=_PICTURE @ grid.affine)
    return grid.with_spacing(protocol.spacing) if protocol.spacing else grid


def load_image(source: Source, role: str, protocol: Protocol) -> tuple[Volume, bool]:
    opened = source if isinstance(source, Volume) else open_source(source, role, protocol, Wanted.IMAGE)
    image, is_picture = read_image(opened), isinstance(opened, Raster) and opened.is_picture
    return replace(image, grid=in_world(image.grid, is_picture, protocol)), is_picture


def placed_labels(labels: Labels | Exception, protocol: Protocol, image: Volume | None) -> Segmentation:
    """On their image, if they have no place of their own. What could not be read raises here."""
    if isinstance(labels, MemoryError):
        raise InputError("The labels do not fit in this computer's memory.")
    if isinstance(labels, Exception):
        raise labels
    if isinstance(labels, Contours):
        if image is None:
            raise InputError(f"{labels.name} holds contours.", fix="Give the image that they were drawn on too.")
        return labels.on_scan(image)
    if labels.grid.frame is Frame.INDEX and image and image.grid.shape == labels.grid.shape:
        return replace(labels, grid=image.grid)
    return replace(labels, grid=in_world(labels.grid, labels.is_picture, protocol))


@dataclass(frozen=True, eq=False)
class Side:
    image: Volume | None
    labels: Segmentation | None
    landmarks: Landmarks | None
    is_picture: bool

    @classmethod
    def load(
        cls, side: str, sources: Mapping[str, Source], read: Labels | Exception | None, protocol: Protocol
    ) -> "Side":
        """Its labels have been ``read`` already, beside the other side's."""
        image, labels, points, is_picture = None, None, None, False
        if side in sources:
            image, is_picture = load_image(sources[side], f"the {side} image", protocol)
        if read is not None:
            labels = placed_labels(read, protocol, image)
        if f"{side}_landmarks" in sources:
            points = read_landmarks(sources[f"{side}_landmarks"], f"the {side} landmarks")
        return cls(image, labels, points, is_picture or bool(labels and labels.is_picture))

    @property
    def grid(self) -> Grid | None:
        """The grid that voxel indices and voxel fields refer to: the image's, or else the labels'."""
        return self.image.grid if self.image else self.labels.grid if self.labels else None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.image.notes if self.image else ()


@dataclass(frozen=True, eq=False)
class MatchedLandmarks:
    """Landmarks that correspond, in RAS mm."""

    names: tuple[str, ...]
    fixed: np.ndarray
    moving: np.ndarray
    notes: tuple[str, ...]
    unit: str


def match_landmarks(fixed: Side, moving: Side, protocol: Protocol) -> MatchedLandmarks | None:
    ours, theirs = fixed.landmarks, moving.landmarks
    if ours is None and theirs is None:
        return None
    if ours is None or theirs is None:
        raise InputError("Landmarks were given for one side only.", fix="Give the fixed and the moving ones.")
    if len(ours.points) != len(theirs.points):
        raise InputError(
            f"{ours.name} has {len(ours.points)} landmarks, but {theirs.name} has {len(theirs.points)}.",
            fix="They are paired in order, so remove those that have no partner.",
        )
    notes, placed = [], []
    for side, landmarks in ((fixed, ours), (moving, theirs)):
        space = landmarks.stated or protocol.landmark_space
        if protocol.landmark_space not in (None, space):
            notes.append(
                f"{landmarks.name} states that it is in {space}, so it was not read as {protocol.landmark_space}."
            )
        if space is None and side.grid and side.grid.unit == "px":
            space = "voxel"
            notes.append(
                f"{landmarks.name} is read as pixels, counted from 0{', with x the column' if side.is_picture else ''}."
            )
        if space is None:
            raise InputError(
                f"{landmarks.name} does not say what its coordinates are.",
                fix=f"Say which: {'; '.join(f'{name} is {words}' for name, words in SPACES.items())}.",
                remedies=[{"landmark_space": None}],
            )
        if protocol.reverse_landmarks:
            landmarks = replace(landmarks, points=landmarks.points[:, ::-1])
        in_pixels = space.startswith("voxel") and not (fixed.grid or moving.grid)
        grid = in_world(Grid.of_array((2,) * landmarks.points.shape[1]), False, protocol) if in_pixels else side.grid
        placed.append(landmarks.in_world(space, grid, is_picture=side.is_picture))
        if grid is None and landmarks.points.shape[1] == 2:
            notes.append(f"{landmarks.name} is taken to be in mm. If it is in pixels, give its image too.")
        if side.grid:
            indices = side.grid.to_index(placed[-1])
            if outside := int(((indices < -0.5) | (indices > np.array(side.grid.shape) - 0.5)).any(axis=1).sum()):
                notes.append(
                    f"{outside} of the {len(indices)} points of {landmarks.name} lie outside their image, read as"
                    f" {SPACES[space]}."
                )
    keys = [[plain_name(name) for name in landmarks.names] for landmarks in (ours, theirs)]
    if keys[0] != keys[1] and set(keys[0]) == set(keys[1]) and len(set(keys[0])) == len(ours.points):
        placed[1] = placed[1][[keys[1].index(key) for key in keys[0]]]
        notes.append("The landmarks are in different orders, and were paired by name.")
    elif astray := [
        name for name, key, other in zip(ours.names, *keys, strict=False) if key != other and key in keys[1]
    ]:
        raise InputError(
            f"{ours.name} and {theirs.name} name different landmarks, and have {astray[0]} on different lines.",
            fix="Keep the same landmarks in both.",
        )
    names = ours.names if len(ours.names) == len(ours.points) else tuple(map(str, range(1, len(ours.points) + 1)))
    return MatchedLandmarks(names, placed[0], placed[1], tuple(notes), grid.unit if grid else "mm")
