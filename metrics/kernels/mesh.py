"""Cutting triangles from cells."""

import numpy as np

from .jit import kernel

Vector = tuple[float, float, float]
_CUBE_EDGES = 12
_SAME_AREA = 1e-9  # Relative. Among equal triangles, rounding must not choose.


@kernel
def vertex_in_cell(edges: np.ndarray, slot: int, share: float) -> Vector:
    """``edges[slot]`` is the start and the step of one of a cell's edges."""
    return (
        edges[slot, 0, 0] + share * edges[slot, 1, 0],
        edges[slot, 0, 1] + share * edges[slot, 1, 1],
        edges[slot, 0, 2] + share * edges[slot, 1, 2],
    )


@kernel
def place_vertices(
    origins: np.ndarray, codes: np.ndarray, shares: np.ndarray, patches: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """The n×3 places of the vertices, which are numbered by their cell and then by their edge."""
    vertices, number = np.empty((len(shares), 3)), 0
    for cell in range(len(codes)):
        for slot in range(0, len(edges), 4):
            if patches[codes[cell], slot] >= 0:
                place = vertex_in_cell(edges, slot, shares[number])
                for axis in range(3):
                    vertices[number, axis] = origins[axis, cell] + place[axis]
                number += 1
    return vertices


@kernel
def cut(
    codes: np.ndarray, numbers: np.ndarray, vertices: np.ndarray, cases: tuple[np.ndarray, np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Marching cubes. Returns the triangles' vertices, and for each cell its area and a point on its largest triangle.

    The vertex on a cell's edge is ``numbers[cell, slot]``. In 2D a triangle repeats its last, and stands for a segment.
    """
    slots, counts, patches = cases
    total = 0
    for code in codes:
        total += counts[code]
    faces, areas, points = np.empty((total, 3), np.uint32), np.zeros(len(codes)), np.empty((len(codes), 3))
    is_flat, at = patches.shape[1] < _CUBE_EDGES, 0
    for cell in range(len(codes)):
        largest = -1.0
        for number in range(counts[codes[cell]]):
            for vertex in range(3):
                faces[at, vertex] = numbers[cell, slots[codes[cell], number, vertex]]
            p, q, r = row(vertices, faces[at, 0]), row(vertices, faces[at, 1]), row(vertices, faces[at, 2])
            side = minus(q, p) if is_flat else cross(minus(q, p), minus(r, p))
            area = np.sqrt(dot(side, side)) / (1 if is_flat else 2)
            areas[cell] += area
            if area > largest * (1 + _SAME_AREA):
                largest = area
                for axis in range(3):
                    points[cell, axis] = (p[axis] + q[axis]) / 2 if is_flat else (p[axis] + q[axis] + r[axis]) / 3
            at += 1
    return faces, areas, points


@kernel
def row(vectors: np.ndarray, number: int) -> Vector:
    return vectors[number, 0], vectors[number, 1], vectors[number, 2]


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
