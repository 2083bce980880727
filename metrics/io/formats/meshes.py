"""Writing coloured triangles. Both formats are in LPS, and say so in the way that 3D Slicer looks for."""

import base64
from dataclasses import dataclass

import numpy as np

from ...geometry.grid import LPS_TO_RAS

_VTK_TYPES = {"<f4": "Float32", "<i4": "Int32", "|u1": "UInt8"}
_VTP = """<?xml version="1.0"?>
<VTKFile type="PolyData" version="0.1" byte_order="LittleEndian" header_type="UInt32">
<PolyData>
<FieldData><Array type="String" Name="SPACE" NumberOfTuples="1" format="ascii">{space}</Array></FieldData>
<Piece NumberOfPoints="{vertices}" NumberOfPolys="{triangles}">
<PointData Scalars="Distance">{values}</PointData>
<Points>{points}</Points>
<Polys>{connectivity}{offsets}</Polys>
</Piece>
</PolyData>
</VTKFile>
"""
_PLY = """ply
format binary_little_endian 1.0
comment SPACE=LPS
element vertex {vertices}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
property float quality
element face {triangles}
property list uchar int vertex_indices
end_header
"""


@dataclass(frozen=True, eq=False)
class Model:
    """A coloured surface. Its ``points`` are in RAS, and its ``triangles`` run anticlockwise from outside.

    Each point has a signed error, and a colour as three bytes.
    """

    points: np.ndarray
    triangles: np.ndarray
    errors: np.ndarray
    colours: np.ndarray

    @property
    def lps(self) -> np.ndarray:
        return self.points @ LPS_TO_RAS[:3, :3]


def ply_bytes(model: Model) -> bytes:
    """The error is each vertex's ``quality``, which is the one number that MeshLab shows."""
    vertices = np.empty(len(model.points), [("position", "<f4", 3), ("colour", "u1", 3), ("quality", "<f4")])
    vertices["position"] = model.lps
    vertices["colour"] = model.colours
    vertices["quality"] = model.errors
    faces = np.empty(len(model.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"] = 3
    faces["corners"] = model.triangles
    header = _PLY.format(vertices=len(vertices), triangles=len(faces))
    return header.encode() + vertices.tobytes() + faces.tobytes()


def vtp_bytes(model: Model) -> bytes:
    """VTK's XML format, with the arrays Distance, SignedDistance and RGB."""
    values = [
        _data_array("Distance", np.abs(model.errors).astype("<f4")),
        _data_array("SignedDistance", model.errors.astype("<f4")),
        _data_array("RGB", model.colours.astype("u1")),
    ]
    ends = 3 * np.arange(1, len(model.triangles) + 1)
    return _VTP.format(
        space=" ".join(map(str, b"LPS\0")),
        vertices=len(model.points),
        triangles=len(model.triangles),
        values="".join(values),
        points=_data_array("Points", model.lps.astype("<f4")),
        connectivity=_data_array("connectivity", model.triangles.ravel().astype("<i4")),
        offsets=_data_array("offsets", ends.astype("<i4")),
    ).encode()


def _data_array(name: str, values: np.ndarray) -> str:
    content = values.tobytes()
    encoded = base64.b64encode(len(content).to_bytes(4, "little") + content).decode()
    components = values.shape[1] if values.ndim == 2 else 1
    attributes = f'type="{_VTK_TYPES[values.dtype.str]}" Name="{name}" NumberOfComponents="{components}"'
    return f'<DataArray {attributes} format="binary">{encoded}</DataArray>'


WRITERS = {"vtp": vtp_bytes, "ply": ply_bytes}
