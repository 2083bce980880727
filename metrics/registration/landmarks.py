"""Placing the fixed and the moving landmarks in the world, and pairing them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.grid import Grid
from ..io.tables.landmarks import SPACES, Landmarks
from ..options import Protocol, plain_name
from .sides import Side, in_world


@dataclass(frozen=True, eq=False)
class MatchedLandmarks:
    """Landmarks that correspond, in RAS mm."""

    names: tuple[str, ...]
    fixed: np.ndarray
    moving: np.ndarray
    notes: tuple[str, ...]
    unit: str


class _Placed(NamedTuple):
    """One side's landmarks in the world."""

    points: np.ndarray
    unit: str
    notes: list[str]


def match_landmarks(fixed: Side, moving: Side, protocol: Protocol) -> MatchedLandmarks | None:
    """They are paired in order, unless both sides have the same names in another order."""
    if fixed.landmarks is None and moving.landmarks is None:
        return None
    if fixed.landmarks is None or moving.landmarks is None:
        raise InputError("Landmarks were given for one side only.", fix="Give the fixed and the moving ones.")
    count = len(fixed.landmarks.points)
    moving_count = len(moving.landmarks.points)
    if count != moving_count:
        raise InputError(
            f"{fixed.landmarks.name} has {count} landmarks, but {moving.landmarks.name} has {moving_count}.",
            fix="They are paired in order, so remove those that have no partner.",
        )
    has_any_grid = bool(fixed.grid or moving.grid)
    on_fixed = _place(fixed.landmarks, fixed, protocol, has_any_grid=has_any_grid)
    on_moving = _place(moving.landmarks, moving, protocol, has_any_grid=has_any_grid)
    notes = on_fixed.notes + on_moving.notes
    moving_points = on_moving.points
    if order := _order_by_name(fixed.landmarks, moving.landmarks):
        moving_points = moving_points[order]
        notes.append("The landmarks are in different orders, and were paired by name.")
    names = fixed.landmarks.names
    if len(names) != count:
        names = tuple(str(number) for number in range(1, count + 1))
    return MatchedLandmarks(names, on_fixed.points, moving_points, tuple(notes), on_moving.unit)


def _place(landmarks: Landmarks, side: Side, protocol: Protocol, *, has_any_grid: bool) -> _Placed:
    space, notes = _space_of(landmarks, side, protocol)
    if protocol.reverse_landmarks:
        landmarks = replace(landmarks, points=landmarks.points[:, ::-1])
    dimensions = landmarks.points.shape[1]
    grid = side.grid
    if space.startswith("voxel") and not has_any_grid:  # Without any image, indices are those of a bare array.
        grid = in_world(Grid.of_array((2,) * dimensions), protocol, is_picture=False)
    points = landmarks.in_world(space, grid, is_picture=side.is_picture)
    if grid is None and dimensions == 2:
        notes.append(f"{landmarks.name} is taken to be in mm. If it is in pixels, give its image too.")
    if side.grid and (outside := _count_outside(points, side.grid)):
        notes.append(
            f"{outside} of the {len(points)} points of {landmarks.name} lie outside their image, read as"
            f" {SPACES[space]}."
        )
    return _Placed(points, grid.unit if grid else "mm", notes)


def _space_of(landmarks: Landmarks, side: Side, protocol: Protocol) -> tuple[str, list[str]]:
    """What the coordinates are, and a note if that is not what was asked for. The file's own word counts most."""
    asked = protocol.landmark_space
    if stated := landmarks.stated:
        if asked in (None, stated):
            return stated, []
        return stated, [f"{landmarks.name} states that it is in {stated}, so it was not read as {asked}."]
    if asked:
        return asked, []
    if side.grid and side.grid.unit == "px":
        columns = ", with x the column" if side.is_picture else ""
        return "voxel", [f"{landmarks.name} is read as pixels, counted from 0{columns}."]
    choices = "; ".join(f"{name} is {words}" for name, words in SPACES.items())
    raise InputError(
        f"{landmarks.name} does not say what its coordinates are.",
        fix=f"Say which: {choices}.",
        remedies=[{"landmark_space": None}],
    )


def _count_outside(points: np.ndarray, grid: Grid) -> int:
    indices = grid.to_index(points)
    is_beyond = (indices < -0.5) | (indices > np.array(grid.shape) - 0.5)
    return int(is_beyond.any(axis=1).sum())


def _order_by_name(fixed: Landmarks, moving: Landmarks) -> list[int] | None:
    """The moving landmark for each fixed one, if the two have the same names in different orders."""
    fixed_keys = [plain_name(name) for name in fixed.names]
    moving_keys = [plain_name(name) for name in moving.names]
    are_unique = len(set(fixed_keys)) == len(fixed.points)
    if fixed_keys != moving_keys and set(fixed_keys) == set(moving_keys) and are_unique:
        return [moving_keys.index(key) for key in fixed_keys]
    for name, fixed_key, moving_key in zip(fixed.names, fixed_keys, moving_keys, strict=False):
        if fixed_key != moving_key and fixed_key in moving_keys:
            raise InputError(
                f"{fixed.name} and {moving.name} name different landmarks, and have {name} on different lines.",
                fix="Keep the same landmarks in both.",
            )
    return None
