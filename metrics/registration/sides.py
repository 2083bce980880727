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
from ..io.tables.landmarks import Landmarks, read_landmarks
from ..masks.segmentation import Segmentation
from ..options import Protocol

# Where ITK puts a picture: its columns along x and its rows along y, in LPS.
_PICTURE = np.array([[0, -1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])


def in_world(grid: Grid, protocol: Protocol, *, is_picture: bool) -> Grid:
    """A grid with no header gets the place that registration tools give it."""
    if grid.frame is not Frame.INDEX:
        if protocol.spacing:
            raise InputError("A spacing is only for files with no header: a transform belongs to the header's world.")
        return grid
    if is_picture and grid.ndim == 2:
        grid = replace(grid, affine=_PICTURE @ grid.affine)
    if protocol.spacing:
        grid = grid.with_spacing(protocol.spacing)
    return grid


def load_image(source: Source, role: str, protocol: Protocol) -> tuple[Volume, bool]:
    """The image in its place in the world, and whether it is a picture, such as a PNG file."""
    opened = source if isinstance(source, Volume) else open_source(source, role, protocol, Wanted.IMAGE)
    image = read_image(opened)
    is_picture = isinstance(opened, Raster) and opened.is_picture
    return replace(image, grid=in_world(image.grid, protocol, is_picture=is_picture)), is_picture


def placed_labels(labels: Labels | Exception, protocol: Protocol, image: Volume | None) -> Segmentation:
    """The labels in the world: on their image, if they have no place of their own. A failed reading raises here."""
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
    return replace(labels, grid=in_world(labels.grid, protocol, is_picture=labels.is_picture))


@dataclass(frozen=True, eq=False)
class Side:
    """What was given of the fixed or the moving side."""

    image: Volume | None
    labels: Segmentation | None
    landmarks: Landmarks | None
    is_picture: bool

    @classmethod
    def load(
        cls, side: str, sources: Mapping[str, Source], read: Labels | Exception | None, protocol: Protocol
    ) -> "Side":
        """Its labels have been ``read`` already, beside the other side's."""
        image = labels = points = None
        is_picture = False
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
        if self.image:
            return self.image.grid
        if self.labels:
            return self.labels.grid
        return None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.image.notes if self.image else ()
