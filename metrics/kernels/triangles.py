"""The distance to the nearest triangle, by way of the nearest vertices.

A point x of a triangle is a mean of its corners v, so |q - x|² is the mean of |q - v|² less the mean of |x - v|². The
last is at most a third of the longest side squared: the triangle's slack. So however far off q lies, only the triangles
at those few vertices count whose squared distance is within the slack of the least.
"""

import numpy as np

from .far import begin, next_box
from .jit import kernel, rough_kernel
from .mesh import Vector, cross, dot, minus, row

_NOT_ZERO = 1e-300  # Lets a segment of no length be divided by.


@kernel
def _from_segment(point: Vector, a: Vector, b: Vector) -> Vector:
    side, away = minus(b, a), minus(point, a)
    share = min(max(dot(away, side) / (dot(side, side) + _NOT_ZERO), 0.0), 1.0)
    return away[0] - share * side[0], away[1] - share * side[1], away[2] - share * side[2]


@kernel
def _from_triangle(point: Vector, a: Vector, b: Vector, c: Vector, best: float) -> tuple[float, Vector]:
    """The squared distance and the step from the triangle's nearest point, unless it cannot be under ``best``."""
    first, second, away = minus(b, a), minus(c, a), minus(point, a)
    normal = cross(first, second)
    size, height = dot(normal, normal), dot(away, normal)
    if height * height > best * size:
        return np.inf, away
    u, v = dot(cross(away, second), normal), dot(cross(first, away), normal)
    if size > 0 and u >= 0 and v >= 0 and u + v <= size:
        return height * height / size, (normal[0] * height / size, normal[1] * height / size, normal[2] * height / size)
    least, step = np.inf, away
    for beyond, start, end in ((v <= 0, a, b), (u <= 0, a, c), (u + v >= size, b, c)):
        if beyond:
            other = _from_segment(point, start, end)
            if dot(other, other) < least:
                least, step = dot(other, other), other
    return least, step


@kernel
def fans(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``firsts``, ``members`` and each vertex's largest slack. Vertex n has ``members[firsts[n]:firsts[n + 1]]``."""
    firsts, slacks = np.zeros(len(vertices) + 2, np.uint32), np.zeros(len(vertices))
    for face in range(len(faces)):
        a, b, c = row(vertices, faces[face, 0]), row(vertices, faces[face, 1]), row(vertices, faces[face, 2])
        longest = max(dot(minus(a, b), minus(a, b)), dot(minus(a, c), minus(a, c)), dot(minus(b, c), minus(b, c)))
        for vertex in faces[face]:
            firsts[vertex + 2] += 1
            slacks[vertex] = max(slacks[vertex], longest / 3)
    for vertex in range(len(vertices)):
        firsts[vertex + 2] += firsts[vertex + 1]
    members = np.empty(faces.size, np.uint32)
    for face in range(len(faces)):
        for vertex in faces[face]:
            members[firsts[vertex + 1]] = face
            firsts[vertex + 1] += 1
    return firsts, members, slacks


@rough_kernel
def _least_squares(point: Vector, gathered: np.ndarray, count: int) -> None:
    """Into the last row: from each vertex, the least squared distance that its triangles could have."""
    x, y, z, slack, least = gathered[0], gathered[1], gathered[2], gathered[3], gathered[4]
    for n in range(np.uint64(count)):
        dx, dy, dz = x[n] - point[0], y[n] - point[1], z[n] - point[2]
        least[n] = dx * dx + dy * dy + dz * dz - slack[n]


@kernel
def nearest_triangles(
    queries: np.ndarray, vertices: np.ndarray, faces: np.ndarray, fanned: tuple[np.ndarray, np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of the queries, the step to it from the nearest point of any triangle, and that triangle's number.

    Every vertex must have a triangle.
    """
    firsts, members, slacks = fanned
    steps, found, slack = np.empty((len(queries), 3)), np.empty(len(queries), np.int64), 0.0
    for one in slacks:
        slack = max(slack, one)
    search, boxes = begin(queries.T, vertices.T)
    points, names, gathered = search[0], search[2], np.empty((5, 1000))
    tried = np.full(len(faces), -1, np.int32)  # By which query each triangle last was.
    while len(boxes):
        first, stop, count = next_box(search, boxes, slack)
        if count > gathered.shape[1]:
            gathered = np.empty((5, 2 * count))
        for n in range(count):
            gathered[0, n], gathered[1, n], gathered[2, n] = row(vertices, names[n])
            gathered[3, n] = slacks[names[n]]
        least = gathered[4]
        for query in range(first, stop):
            point = points[0, query], points[1, query], points[2, query]
            _least_squares(point, gathered, count)
            likeliest, best, step, nearest = 0, np.inf, point, 0
            for n in range(count):
                likeliest = n if least[n] < least[likeliest] else likeliest
            for turn in range(-1, count):
                n = likeliest if turn < 0 else turn
                if least[n] >= best:
                    continue
                for member in range(firsts[names[n]], firsts[names[n] + 1]):
                    face = members[member]
                    if tried[face] != query:
                        tried[face] = query
                        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
                        square, other = _from_triangle(
                            point, row(vertices, a), row(vertices, b), row(vertices, c), best
                        )
                        if square < best:
                            best, step, nearest = square, other, face
            number = int(points[3, query])
            steps[number, 0], steps[number, 1], steps[number, 2] = step
            found[number] = nearest
    return steps, found
