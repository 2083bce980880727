"""Writing a list of points for 3D Slicer. `landmarks` reads them."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.grid import LPS_TO_RAS

# Slicer takes the format's version from this name, and fetches nothing.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)


class Point(NamedTuple):
    """A point to mark, with its ``position`` in RAS mm."""

    label: str
    description: str
    position: np.ndarray


def markups_bytes(points: Sequence[Point]) -> bytes:
    """The points are locked, so that a stray drag does not move one."""
    control_points = [
        {
            "id": str(number),
            "label": point.label,
            "description": point.description,
            "position": (LPS_TO_RAS[:3, :3] @ point.position).tolist(),
            "positionStatus": "defined",
            "locked": True,
        }
        for number, point in enumerate(points, 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": control_points}
    return json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=1).encode()
