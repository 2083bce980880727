"""Sliding the vertices of marching cubes along their edges, until the surface is as even as the voxels allow.

A cell has a slot for each of its edges, four for each axis, and the first of the four is the edge that it owns.
A patch is a connected piece of the surface within one cell. A vertex has four patches around it; in 2D, two twice.
Positions are taken from their own cell, so a shape gets the same surface wherever it lies.
"""

import numpy as np

from .jit import kernel
from .mesh import Vector, cross, dot, minus, row, vertex_in_cell

_ROUNDS, _NORMAL_PASSES, _VERTEX_PASSES = 6, 6, 12
_MARGIN = 0.05  # The share of its edge that a vertex keeps from each voxel's centre.
_CENTRING = 0.1  # A pull to the middle of the edge, which decides where nothing else does: on a face along the grid.
_KEPT = 0.5  # Of each normal, against its neighbours'. Without it, those of a tiny part would all turn one way.
_OVERSHOOT, _MOMENTUM, _DAMPING = 1.2, 0.6, 0.07
# In the last round: how much more a flat place counts, the bend at which that fades, and how firmly a crease is kept.
_FLAT, _BEND, _CREASE = 25.0, 0.003, 25.0
_TINY = 1e-6
_AREA_SCALE = 100.0  # Lifts the normal of even a small triangle far above _TINY.


@kernel
def link(
    keys: np.ndarray, codes: np.ndarray, patches: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's first patch, and the vertex in each of its slots; each vertex's patches, and its first slot.

    ``patches[code, slot]`` counts from 0 in each cell, and is -1 for an edge that the surface does not cross.
    The cell that has an edge in some slot lies ``shifts[slot]`` keys after the edge's owner.
    """
    firsts, count = np.zeros(len(codes) + 1, np.uint32), 0
    for cell in range(len(codes)):
        last = -1
        for slot in range(len(shifts)):
            last = max(last, patches[codes[cell], slot])
            count += slot % 4 == 0 and patches[codes[cell], slot] >= 0
        firsts[cell + 1] = firsts[cell] + last + 1
    vertices, around = np.empty((len(codes), len(shifts)), np.uint32), np.empty((count, 4), np.uint32)
    slots, found, vertex = np.empty(count, np.uint8), np.zeros(len(shifts), np.int64), 0
    for cell in range(len(codes)):
        for first_slot in range(0, len(shifts), 4):
            if patches[codes[cell], first_slot] >= 0:
                for slot in range(first_slot, first_slot + 4):
                    while keys[found[slot]] < keys[cell] + shifts[slot]:
                        found[slot] += 1
                    other = found[slot]
                    vertices[other, slot] = vertex
                    around[vertex, slot - first_slot] = firsts[other] + patches[codes[other], slot]
                slots[vertex] = first_slot
                vertex += 1
    return firsts, vertices, around, slots


@kernel
def _add(vectors: np.ndarray, number: int, vector: Vector, weight: float) -> None:
    for axis in range(3):
        vectors[number, axis] += weight * vector[axis]


@kernel
def _take_directions(sums: np.ndarray, normals: np.ndarray) -> None:
    """Scale the sums to unit length, and leave in them what each normal keeps of itself."""
    for patch in range(len(sums)):
        scale = 1 / np.sqrt(dot(row(sums, patch), row(sums, patch)) + _TINY)
        for axis in range(3):
            normals[patch, axis] = sums[patch, axis] * scale
            sums[patch, axis] = normals[patch, axis] * _KEPT


@kernel
def _pool_normals(normals: np.ndarray, around: np.ndarray, progress: float, sums: np.ndarray) -> None:
    """Each vertex hands its patches their mean normal: more of it where they agree, and less across a crease."""
    flat, crease = _FLAT * progress**2, _CREASE * progress
    for vertex in range(len(around)):
        patches = around[vertex, 0], around[vertex, 1], around[vertex, 2], around[vertex, 3]
        a, b, c, d = (
            row(normals, patches[0]),
            row(normals, patches[1]),
            row(normals, patches[2]),
            row(normals, patches[3]),
        )
        total = a[0] + b[0] + c[0] + d[0], a[1] + b[1] + c[1] + d[1], a[2] + b[2] + c[2] + d[2]
        length = np.sqrt(dot(total, total) + _TINY)
        agreement = min(length * 0.25, 1.0)
        flatness = _BEND / (_BEND + 1 - agreement)
        weight, reach = agreement**3 + flat * flatness * flatness, (1 + crease) * length
        _add(sums, patches[0], total, weight / (reach - crease * dot(total, a)))
        _add(sums, patches[1], total, weight / (reach - crease * dot(total, b)))
        _add(sums, patches[2], total, weight / (reach - crease * dot(total, c)))
        _add(sums, patches[3], total, weight / (reach - crease * dot(total, d)))


@kernel
def _fit_vertices(
    shares: np.ndarray, normals: np.ndarray, around: np.ndarray, slots: np.ndarray, edges: np.ndarray
) -> None:
    """Move each vertex towards the planes of its patches, each of which runs through the mean of its own vertices."""
    slopes, bases, gains = np.empty(around.shape), np.empty_like(shares), np.empty_like(shares)
    counts, fixed, stiffness = (np.zeros(len(normals)), np.zeros(len(normals)), np.empty_like(shares))
    for vertex in range(len(shares)):
        bases[vertex], stiffness[vertex] = -_CENTRING / 2, _CENTRING
        for side in range(4):
            patch, edge = around[vertex, side], edges[slots[vertex] + side]
            height, slope = dot(row(normals, patch), row(edge, 0)), dot(row(normals, patch), row(edge, 1))
            slopes[vertex, side] = slope
            bases[vertex] += slope * height
            stiffness[vertex] += slope * slope
            counts[patch] += 1
            fixed[patch] += height
        gains[vertex] = _OVERSHOOT / (stiffness[vertex] + _DAMPING)
    earlier, planes, sums = shares.copy(), np.empty_like(fixed), fixed.copy()
    for vertex in range(len(shares)):
        for side in range(4):
            sums[around[vertex, side]] += slopes[vertex, side] * shares[vertex]
    for _ in range(_VERTEX_PASSES):
        for patch in range(len(planes)):
            planes[patch], sums[patch] = sums[patch] / counts[patch], fixed[patch]
        for vertex in range(len(shares)):
            old = shares[vertex]
            pull = -bases[vertex] - stiffness[vertex] * old
            for side in range(4):
                pull += slopes[vertex, side] * planes[around[vertex, side]]
            new = old + gains[vertex] * pull + _MOMENTUM * (old - earlier[vertex])
            new = min(max(new, _MARGIN), 1 - _MARGIN)
            earlier[vertex], shares[vertex] = old, new
            for side in range(4):
                sums[around[vertex, side]] += slopes[vertex, side] * new


@kernel
def fair(
    codes: np.ndarray,
    links: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    cases: tuple[np.ndarray, np.ndarray, np.ndarray],
    edges: np.ndarray,
    upward: Vector,
) -> np.ndarray:
    """How far along its edge each vertex lies. ``edges[slot]`` is a start and a step, in units of the least spacing.

    ``upward`` is at right angles to a 2D image, and is not used in 3D.
    """
    (firsts, vertices, around, slots), (triangles, counts, patches) = links, cases
    shares = np.full(len(slots), 0.5)
    normals, sums = np.empty((firsts[-1], 3)), np.zeros((firsts[-1], 3))
    for number in range(_ROUNDS):
        sums[:] = 0
        for cell in range(len(codes)):
            code = codes[cell]
            for triangle in range(counts[code]):
                a, b, c = triangles[code, triangle, 0], triangles[code, triangle, 1], triangles[code, triangle, 2]
                p, q = (
                    vertex_in_cell(edges, a, shares[vertices[cell, a]]),
                    vertex_in_cell(edges, b, shares[vertices[cell, b]]),
                )
                second = upward if b == c else minus(vertex_in_cell(edges, c, shares[vertices[cell, c]]), p)
                _add(sums, firsts[cell] + patches[code, a], cross(minus(q, p), second), _AREA_SCALE)
        _take_directions(sums, normals)
        for _ in range(_NORMAL_PASSES):
            _pool_normals(normals, around, number / (_ROUNDS - 1), sums)
            _take_directions(sums, normals)
        _fit_vertices(shares, normals, around, slots, edges)
    return shares
