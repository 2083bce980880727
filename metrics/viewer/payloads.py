"""Arrays as the viewer reads them: a JSON header's length, the header, then the numbers, all little-endian."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.anatomy import anatomical
from ..geometry.grid import Grid
from ..geometry.volume import Volume
from ..kernels.pool import parallel_map
from ..masks.mask import Mask, unpack
from ..plots import style
from ..scores.comparison import Comparison
from ..surfaces.meshes import error_mesh

Payload = list[bytes | memoryview]
OVERVIEW_VOXELS = 3_000_000
WHOLE_BYTES = 330 << 20  # Above this, the browser gets full detail only around the crosshair.
DETAIL_BYTES = 100 << 20
MESH_CELLS = 25_000  # About 50,000 triangles, which a browser without a GPU still turns smoothly.


@dataclass(frozen=True, eq=False)
class Part:
    """One structure's voxels, with a value or a row of values for each where it is a field."""

    mask: Mask
    values: np.ndarray | None = None
    name: str = ""
    key: str = ""
    opacity: float = 1

    def within(self, start: np.ndarray, stop: np.ndarray) -> "Part":
        """A box of it."""
        mask = self.mask.moved(-start).within((stop - start).tolist()).moved(start)
        return replace(self, mask=mask, values=None if self.values is None else self.values[self.mask.ranks(mask)])


def _pack(header: dict[str, Any], *arrays: np.ndarray) -> Payload:
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    return [len(text).to_bytes(4, "little") + text, *(array.reshape(-1).view(np.uint8).data for array in arrays)]


def sparse(parts: Sequence[Part]) -> Payload:
    """Runs as the three indices of their first voxel and their length, then any values."""
    runs = [np.column_stack([unpack(part.mask.edges[::2], part.mask.order), part.mask.lengths]) for part in parts]
    fields = [part.values for part in parts if part.values is not None] or [np.empty(0)]
    values = np.concatenate(fields).astype("<f4")
    header = {
        "along": parts[0].mask.order[2] if parts else 0,
        "parts": [
            {"name": part.name, "key": part.key, "opacity": part.opacity, "runs": len(of_part)}
            for part, of_part in zip(parts, runs, strict=True)
        ],
        "width": math.prod(values.shape[1:]),
        "isBoundless": bool(np.isinf(values).any()),
        "peak": float(np.abs(values[np.isfinite(values)]).max(initial=0)),
    }
    return _pack(header, np.concatenate([np.empty((0, 4), int), *runs]).astype("<i4"), values)


def meshes(comparison: Comparison, origin: Sequence[int]) -> Payload:
    """For each mask there is: the rows that ``VERTEX`` in sources.js lays out, places, normals and triangles."""
    matrix = anatomical(comparison.grid, np.eye(3)).T
    colours = {"reference": style.REFERENCE, "prediction": style.PREDICTION}
    sides = [side for side in colours if getattr(comparison, side)]

    def arrays(side: str) -> list[np.ndarray]:
        mesh = error_mesh(getattr(comparison, side), getattr(comparison.surfaces, side), MESH_CELLS)
        rows = np.column_stack([mesh.vertices, mesh.voxels, mesh.errors.clip(-1e30, 1e30), mesh.is_slight])
        floats = rows, (mesh.vertices + origin) @ matrix.T, mesh.normals(matrix)
        return [
            *(np.ascontiguousarray(one, "<f4") for one in floats),
            np.ascontiguousarray(mesh.outward(matrix), "<i4"),
        ]

    made = parallel_map(arrays, sides)
    about = [
        {"name": side.capitalize(), "colour": colours[side], "vertices": len(parts[0]), "triangles": len(parts[-1])}
        for side, parts in zip(sides, made, strict=True)
    ]
    return _pack({"matrix": matrix.tolist(), "meshes": about}, *(array for parts in made for array in parts))


def coloured_mesh(places: np.ndarray, triangles: np.ndarray, normals: np.ndarray, colours: np.ndarray) -> Payload:
    """As `meshes` has it, with each vertex's red, green and blue at the start of its row."""
    rows = np.pad(colours[:, :3], ((0, 0), (0, 5)))
    header = {"meshes": [{"vertices": len(places), "triangles": len(triangles)}]}
    floats = (np.ascontiguousarray(one, "<f4") for one in (rows, places, normals))
    return _pack(header, *floats, np.ascontiguousarray(triangles, "<i4"))


def block(image: Volume, grid: Grid, query: Mapping[str, str], overview_voxels: int = OVERVIEW_VOXELS) -> Payload:
    """The image on a grid: a coarse overview, or with ``around=i,j,k`` as much full detail as a browser holds."""
    shape, start, step = np.array(grid.shape), np.zeros(3, int), np.ones(3, int)
    voxel_bytes = (3 if image.is_colour else 1) * (image.array.itemsize if image.shares_lattice(grid) else 4)
    if "around" not in query:
        while grid.size / step.prod() > overview_voxels:
            step[np.where(shape > step, step * grid.spacing, np.inf).argmin()] += 1
    elif grid.size * voxel_bytes > WHOLE_BYTES:
        try:
            around = np.array(query["around"].split(","), int).reshape(3)
        except ValueError:
            raise InputError("The place is not three indices.") from None
        size = shape.copy()
        while math.prod(size.tolist()) * voxel_bytes > DETAIL_BYTES:
            size[size.argmax()] *= 0.9
        start = np.clip(around - size // 2, 0, shape - size)
        shape = size
    box = grid.window(start, start + shape)
    if image.shares_lattice(grid) and image.grid.size >= grid.size / 2:
        array = image.on(box)[:: step[0], :: step[1], :: step[2]]
    else:
        array = image.on(replace(box, shape=tuple(-(-shape // step)), affine=box.affine * [*step, 1]))
    order = np.argsort([-abs(stride) for stride in array.strides[:3]], kind="stable")
    stored = np.ascontiguousarray(array.transpose(*order, *range(3, array.ndim)), array.dtype.newbyteorder("<"))
    lengths = [*stored.shape, 1][1:4]
    strides = np.array([math.prod(lengths[axis:]) for axis in range(3)])[np.argsort(order)]
    header = {
        "type": stored.dtype.name,
        "colour": image.is_colour,
        "shape": array.shape[:3],
        "strides": strides.tolist(),
    }
    return _pack(header | {"start": start.tolist(), "step": step.tolist()}, stored)
