"""Drawing one slice with Matplotlib, by the viewer's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from skimage.measure import find_contours

from ..failures.framing import Box
from ..geometry.anatomy import Plane
from ..geometry.grid import Grid
from ..geometry.volume import Volume
from ..masks.mask import Mask
from ..surfaces.distances import Field
from . import style

_TYPE = 9
_POINTS_PER_PIXEL = 0.7  # A screen's line widths, on a printed panel.
_SCREEN_PIXELS = 480  # Across a panel, for the rules that are given in those.
_BAND_CELLS = 960  # Across a panel, in the picture of the errors.
_WIDEST = 1.5  # A panel's longer side, over its shorter one.


def _along_edges(middles: np.ndarray) -> Path:
    """From the middles of a loop's voxel edges. Each is whole in one coordinate, as is the corner at its end."""
    following = np.roll(middles, -1, axis=0)
    corners = np.select([middles % 1 == 0, following % 1 == 0], [middles, following], (middles + following) / 2)
    return Path(np.vstack([corners, corners[:1]]), closed=True)


def _smooth(middles: np.ndarray) -> Path:
    points = middles
    for _ in range(min(style.SMOOTHING_PASSES, len(middles) // style.POINTS_PER_PASS)):
        means = (np.roll(points, 1, axis=0) + 2 * points + np.roll(points, -1, axis=0)) / 4
        points = np.clip(means, middles - style.MOST_SHIFT, middles + style.MOST_SHIFT)
    curves = np.stack([points, (points + np.roll(points, -1, axis=0)) / 2], axis=1).reshape(-1, 2)
    codes = [Path.MOVETO, *[Path.CURVE3] * len(curves), Path.CLOSEPOLY]
    return Path(np.vstack([curves[-1:], curves, curves[-1:]]), codes)


@dataclass(frozen=True, eq=False)
class Cut:
    """A window of a grid, one voxel thick."""

    grid: Grid
    plane: Plane
    start: np.ndarray
    stop: np.ndarray
    voxel_edges: bool

    @classmethod
    def of(cls, grid: Grid, plane: Plane, box: Box, index: int, *, voxel_edges: bool) -> "Cut":
        sizes = (box[1] - box[0]) * grid.spacing
        half = np.maximum(sizes, sizes[[plane.right, plane.down]].max() / _WIDEST) / grid.spacing / 2
        middle = (box[0] + box[1]) / 2
        start = np.maximum(np.floor(middle - half), 0).astype(int)
        stop = np.minimum(np.ceil(middle + half), grid.shape).astype(int)
        start[plane.across], stop[plane.across] = index, index + 1
        return cls(grid, plane, start, stop, voxel_edges)

    @property
    def pixel(self) -> np.ndarray:
        return self.grid.spacing[[self.plane.right, self.plane.down]]

    @property
    def size(self) -> np.ndarray:
        return self.pixel * (self.stop - self.start)[[self.plane.right, self.plane.down]]

    def _show(self, axes: Axes, picture: np.ndarray, **look: Any) -> Any:
        return axes.imshow(picture, extent=(0, self.size[0], self.size[1], 0), **look)

    def squares(self, axes: Axes, slab: np.ndarray, **look: Any) -> Any:
        return self._show(axes, self.plane.picture(slab), interpolation="nearest", **look)

    def background(
        self,
        axes: Axes,
        image: Volume | None,
        window: tuple[float, float] | None,
        *,
        dimmed: bool = False,
        type_size: float = _TYPE,
    ) -> None:
        """The image, and in type of a size, if any, its orientation letters and a scale bar."""
        axes.set(
            facecolor=style.BACKDROP, xticks=[], yticks=[], xlim=(0, self.size[0]), ylim=(self.size[1], 0), aspect=1
        )
        if image:
            pixels = image.on(self.grid.window(self.start, self.stop))
            if dimmed and image.is_colour:  # Under colours, the image gives up its own, and its brightest greys.
                pixels = pixels.mean(axis=3)
            self._show(
                axes,
                self.plane.picture(pixels),
                cmap=style.COLOUR_MAPS["dimmed"] if dimmed else "gray",
                clim=window or image.window,
                interpolation="nearest" if self.voxel_edges else "bilinear",
            )
        if not type_size:
            return
        places = ((0.03, 0.5), (0.97, 0.5), (0.5, 0.96), (0.5, 0.035))
        for letter, place in zip(self.plane.letters, places, strict=False):
            axes.text(*place, letter, transform=axes.transAxes, ha="center", va="center", **style.ink(type_size))
        length = style.round_length(self.size[0] / 4)
        x, y = 0.04 * self.size[0], 0.96 * self.size[1]
        casing = [withStroke(linewidth=3.5, foreground="black")]
        axes.plot([x, x + length], [y, y], color="white", linewidth=2, path_effects=casing, zorder=3)
        axes.text(x, y - 0.02 * self.size[1], f"{length:g} {self.grid.unit}", **style.ink(type_size))

    def _path(self, masks: Sequence[Mask]) -> Path:
        loops = []
        for mask in filter(None, masks):
            low, high = mask.bounds()
            if ((low < self.stop) & (high > self.start)).all():
                pixels = np.pad(self.plane.picture(mask.to_array(self.start, self.stop)), 1)
                loops += [line[:-1, ::-1] - 0.5 for line in find_contours(pixels, 0.5, "high")]
        path = Path.make_compound_path(*map(_along_edges if self.voxel_edges else _smooth, loops))
        return Path(path.vertices * self.pixel, path.codes)

    def outlines(
        self, axes: Axes, lines: Sequence[tuple[Sequence[Mask], str, float]], tint: float = 0, thinness: float = 1
    ) -> None:
        """Each line is some masks, their colour, and their width in screen pixels."""
        for masks, colour, width in lines:
            path = self._path(masks)
            cased = thinness * _POINTS_PER_PIXEL * (width + style.CASING_WIDTH)
            for look in (
                {"facecolor": colour, "alpha": tint, "linewidth": 0, "zorder": 0.5},
                {
                    "fill": False,
                    "color": style.CASING,
                    "alpha": style.CASING_OPACITY,
                    "linewidth": cased,
                    "zorder": 1.5,
                },
                {"fill": False, "color": colour, "linewidth": thinness * _POINTS_PER_PIXEL * width, "zorder": 2},
            ):
                axes.add_artist(PathPatch(path, **look))

    def errors(self, axes: Axes, fields: Sequence[tuple[Field, float]], colours: ScalarMappable) -> None:
        """Surface errors, each field with its opacity, as a smooth band that is exact at the voxels' centres."""
        shape = self.stop - self.start
        distances, opacities = np.zeros(shape), np.zeros(shape)
        for field, opacity in fields:
            values = np.minimum(np.abs(field.to_array(self.start, self.stop)), colours.get_clim()[1])
            distances, opacities = np.fmax(distances, values), np.where(np.isnan(values), opacities, opacity)
        distances, opacities = self.plane.picture(distances), self.plane.picture(opacities)
        as_squares = self.voxel_edges and _SCREEN_PIXELS * self.pixel.min() / self.size.max() >= style.LEAST_SQUARE
        if not as_squares:
            distances, opacities = self._spread(distances, opacities)
        picture = colours.to_rgba(distances)
        picture[..., 3] = opacities
        self._show(axes, picture, interpolation="nearest" if as_squares else "bilinear", zorder=1)

    def _spread(self, distances: np.ndarray, opacities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from scipy.signal import fftconvolve  # It takes long to import.

        cells = np.ceil(_BAND_CELLS * self.size[::-1] / self.size.max()).astype(int)
        per_voxel = cells / distances.shape
        reach = np.maximum(per_voxel, style.LEAST_REACH * _BAND_CELLS / _SCREEN_PIXELS)
        rows, columns = (np.arange(-int(length), int(length) + 1) / length for length in reach)
        kernel = np.maximum(1 - rows[:, None] ** 2 - columns**2, 0) ** 2
        voxels = np.nonzero(opacities)
        centres = tuple(((index + 0.5) * step).astype(int) for index, step in zip(voxels, per_voxel, strict=True))

        def spread(values: Any) -> np.ndarray:
            impulses = np.zeros(cells)
            np.add.at(impulses, centres, values)
            return fftconvolve(impulses, kernel, "same")

        weights = np.maximum(spread(1), 1e-6)
        coverage = np.interp(weights, style.BAND_EDGE, (0, 1))
        return spread(distances[voxels]) / weights, np.clip(coverage * spread(opacities[voxels]) / weights, 0, 1)

    def ring(self, axes: Axes, voxel: Sequence[int], words: str) -> None:
        """At something that lies in another slice."""
        place = (np.add(voxel, 0.5) - self.start)[[self.plane.right, self.plane.down]] * self.pixel
        x, y = np.where([self.plane.flip_right, self.plane.flip_down], self.size - place, place)
        radius = 0.03 * self.size.max()
        axes.add_artist(Circle((x, y), radius, fill=False, color=style.ERRORS[-1], linestyle="--", zorder=3))
        side = "left" if x < self.size[0] / 2 else "right"
        height = y + (2.2 if y < self.size[1] / 2 else -1.4) * radius
        axes.text(x, height, words, ha=side, parse_math=False, **style.ink(_TYPE))
