"""The one distance search: from voxels or points to the nearest of some others."""

from functools import lru_cache

import numpy as np

from ..geometry.grid import Grid
from ..kernels import far, near, runs
from ..kernels.pool import CORES, parallel_map
from ..masks.mask import Mask, Order
from .devices import nearest_distances

_ROWS = 200  # The most fours of rows that the near search tries.


@lru_cache(maxsize=64)
def _neighbouring_rows(spacing: tuple[float, ...], ndim: int) -> tuple[np.ndarray, np.ndarray, float]:
    across = np.arange(near.REACH + 2)
    steps = np.stack(np.meshgrid(across if ndim == 3 else [0], across), axis=-1).reshape(-1, 2)
    squares = ((steps * spacing[:2]) ** 2).sum(axis=1)
    nearest = np.argsort(squares, kind="stable")[:_ROWS]
    # The list must hold every row that is nearer than its last entry.
    complete = squares[steps.max(axis=1) > near.REACH].min()
    nearest = nearest[squares[nearest] <= complete]
    return steps[nearest], squares[nearest], float(spacing[2])


@lru_cache(maxsize=64)
def _rows_of(grid: Grid, order: Order) -> tuple[np.ndarray, np.ndarray, float]:
    return _neighbouring_rows(tuple(grid.spacing[list(order)].tolist()), grid.ndim)


@lru_cache(maxsize=64)
def key_matrix(grid: Grid, order: Order) -> np.ndarray:
    """From the indices in a key to lengths."""
    matrix = np.diag(grid.spacing) if grid.is_orthogonal else grid.matrix
    return np.ascontiguousarray(matrix[:, order])


def _positions(keys: np.ndarray, grid: Grid, order: Order) -> np.ndarray:
    return runs.positions(keys, key_matrix(grid, order))


def voxel_distances(queries: Mask, target: Mask, grid: Grid, device: str | None = None) -> np.ndarray:
    """The world distance from each query voxel to the nearest target voxel, or infinity if there is none."""
    if not queries or not target:
        return np.full(queries.size, np.inf)
    if device:
        points, targets = (_positions(mask.keys(), grid, mask.order) for mask in (queries, target))
        return nearest_distances(points, targets, device)
    if not grid.is_orthogonal:
        return nearest_voxels(queries.keys(), target, grid)[0]
    distances, left = near.near_distances(queries.edges, target.edges, *_rows_of(grid, queries.order))
    if left:
        distant = distances < 0
        distances[distant] = nearest_voxels(queries.keys()[distant], target, grid)[0]
    return distances


def nearest_voxels(keys: np.ndarray, target: Mask, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """For each key, the distance to the target's nearest voxel and that voxel's place in the target."""
    targets = _positions(target.keys(), grid, target.order)
    # Each piece prunes all the targets again, so only far more queries than targets are worth sharing out.
    pieces = np.array_split(keys, max(min(CORES, len(keys) // max(targets.shape[1], 20_000)), 1))
    distances, partners = zip(
        *parallel_map(lambda piece: far.nearest(_positions(piece, grid, target.order), targets), pieces), strict=True
    )
    return np.concatenate(distances), np.concatenate(partners)


def nearest_points(queries: np.ndarray, targets: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The same for n×3 indices, which need not be whole."""
    return far.nearest(*(np.ascontiguousarray(grid.matrix @ points.T) for points in (queries, targets)))


def region_distances(outside: Mask, region: Mask, grid: Grid, device: str | None = None) -> np.ndarray:
    """The distance to a region from each voxel of a mask that lies outside it."""
    # On a sheared grid, a region's nearest voxel need not be on its boundary.
    return voxel_distances(outside, region.boundary(grid.ndim) if grid.is_orthogonal else region, grid, device)
