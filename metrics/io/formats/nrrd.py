"""NRRD, and 3D Slicer's segmentations in it, through pynrrd."""

import bz2
import gzip
import io
import math
import re
from pathlib import Path
from typing import IO, Any, NamedTuple

import nrrd
import numpy as np
from nrrd.reader import _determine_datatype

from ...errors import InputError
from ...geometry.grid import Frame
from ...geometry.limits import check_shape, check_stored, check_structures
from ...masks.mask import Mask, ValueRuns
from ...masks.segmentation import Segmentation
from ..raster import MILLIMETRES, Raster, build_affine, chosen_frame, data_file, hex_colour

_TO_RAS = {"ras": (1, 1, 1), "las": (-1, 1, 1), "lps": (-1, -1, 1)}
_LONGEST_SKIP = 1 << 24
_DECOMPRESSORS: dict[str, Any] = {"gzip": gzip.open, "gz": gzip.open, "bzip2": bz2.open, "bz2": bz2.open}

Header = dict[str, Any]  # As pynrrd gives it.


class _Segment(NamedTuple):
    """One of Slicer's segments: the voxels of one ``value`` in one ``layer``."""

    layer: int
    value: int
    name: str
    colour: str


def read(path: Path, *, as_image: bool = False, frame: int | None = None) -> Raster | Segmentation:
    with path.open("rb") as stream:
        # pynrrd takes header lines for ASCII and drops the rest, but Slicer writes names in UTF-8.
        header = nrrd.read_header(line.decode(errors="replace") for line in iter(stream.readline, b""))
        check_shape(header["sizes"], path.name)
        segments = sorted(int(found[1]) for key in header if (found := re.fullmatch(r"Segment(\d+)_ID", key)))
        check_structures(len(segments), path.name)
        if not as_image:
            _check_frame(header, frame, path.name)
        detached = [data_file(path, header.pop(key)) for key in {"data file", "datafile"} & header.keys()]
        if detached:
            with detached[0].open("rb") as data:
                array = _voxels(header, data, path.name)
        else:
            array = _voxels(header, stream, path.name)
    raster = _raster(path.name, header, array)
    if segments:
        return _segmentation(raster, [_segment(header, number) for number in segments])
    return raster


def _field(header: Header, *names: str, default: Any) -> Any:
    """The value of a field that NRRD allows under several names."""
    return next((header[name] for name in names if name in header), default)


def _check_frame(header: Header, frame: int | None, name: str) -> None:
    """A file with an axis of time needs one of its time points chosen."""
    kinds = header.get("kinds", ())
    count = math.prod(size for size, kind in zip(header["sizes"], kinds, strict=False) if kind == "time")
    if count > 1:
        chosen_frame(frame, count, name)


def _voxels(header: Header, stream: IO[bytes], name: str) -> np.ndarray:
    """Compressed voxels are inflated here, no further than the header promises. pynrrd would set no limit."""
    if header["encoding"] not in _DECOMPRESSORS:
        return nrrd.read_data(header, stream)
    for _ in range(_field(header, "lineskip", "line skip", default=0)):
        if not stream.readline():
            break
    dtype = _determine_datatype(header)
    skip = _field(header, "byteskip", "byte skip", default=0)
    needed = math.prod(map(int, header["sizes"])) * dtype.itemsize
    most = needed + _LONGEST_SKIP
    if skip >= 0:  # A skip of -1 means that the voxels come last, after a header of some other format.
        most = needed + min(skip, _LONGEST_SKIP)
    packed = stream.read()
    if header["encoding"] in ("gzip", "gz"):
        check_stored(needed, len(packed), name, compressed=True)
    with _DECOMPRESSORS[header["encoding"]](io.BytesIO(packed)) as inflated:
        content = inflated.read(most + 1)
    if len(content) > most:
        raise InputError(f"{name} holds more than the {needed:,} bytes that its header promises.", "Export it again.")
    check_stored(needed + max(skip, 0), len(content), name, compressed=False)
    return np.frombuffer(content, dtype, offset=len(content) - needed).reshape(header["sizes"], order="F")


def _raster(name: str, header: Header, array: np.ndarray) -> Raster:
    """The array with its axes of space first, and with the header's geometry in RAS mm."""
    if "space directions" in header:
        directions = np.asarray(header["space directions"], dtype=float)
        spatial = np.isfinite(directions).all(axis=1)
        steps = directions[spatial].T
    elif "spacings" in header:
        spatial = np.isfinite(header["spacings"])
        steps = np.diag(header["spacings"][spatial])
    else:
        return Raster(name, array)
    if not 2 <= spatial.sum() <= 3 or len(steps) > 3:
        raise InputError(f"{name} has {spatial.sum()} axes in space.", fix="Give one case, in 2D or 3D.")
    array = np.moveaxis(array, np.flatnonzero(spatial), range(spatial.sum()))
    if spatial.sum() == 2:
        array = array[:, :, None]

    signs = _signs_to_ras(header)
    frame = Frame.UNORIENTED
    if signs and "space directions" in header:
        frame = Frame.PATIENT
    affine = build_affine(steps, header.get("space origin", (0, 0, 0)))
    unit = _field(header, "space units", "units", default=["mm"])[-1]
    millimetres = MILLIMETRES.get(unit, 1)
    affine[:3] *= np.array(signs or (1, 1, 1))[:, None] * millimetres
    notes = []
    if millimetres != 1:
        notes.append(f"{name} is in {unit}, which were converted to mm.")
    is_colour = any(kind.lower().startswith("rgb") for kind in header.get("kinds", ()))
    return Raster(name, array, affine, frame, notes=tuple(notes), is_colour=is_colour)


def _signs_to_ras(header: Header) -> tuple[int, int, int] | None:
    """The sign of each world axis against RAS, or None if the header's space is not a patient's."""
    space = header.get("space", "lps").lower()  # ITK, which writes 2D files with no space, means LPS.
    if "-" in space:  # As in left-posterior-superior.
        space = "".join(word[0] for word in space.split("-"))
    return _TO_RAS.get(space)


def _segment(header: Header, number: int) -> _Segment:
    """Before Slicer 4.11 each segment had a layer of its own, with no layer or value in the header."""
    return _Segment(
        layer=int(header.get(f"Segment{number}_Layer", number)),
        value=int(header.get(f"Segment{number}_LabelValue", 1)),
        name=header.get(f"Segment{number}_Name", ""),
        colour=hex_colour(*map(float, header.get(f"Segment{number}_Color", "1 1 1").split())),
    )


def _segmentation(raster: Raster, segments: list[_Segment]) -> Segmentation:
    """Segments keep their values as labels, unless two layers use the same. They are then counted from 1."""
    array = raster.array
    if array.ndim != 4:
        array = array[..., None]
    layers = {}
    for layer in {segment.layer for segment in segments}:
        runs = ValueRuns.scan(array[..., layer])
        layers[layer] = runs.by_value()
    by_label = {segment.value: segment for segment in segments}
    numbered = len(by_label) == len(segments)
    if not numbered:
        by_label = dict(enumerate(segments, 1))
    empty = Mask.empty(runs.order)
    return Segmentation(
        raster.name,
        raster.grid(array.shape[:3]),
        runs.order,
        {label: layers[segment.layer].get(segment.value, empty) for label, segment in by_label.items()},
        {label: segment.name for label, segment in by_label.items()},
        {label: segment.colour for label, segment in by_label.items()},
        raster.notes,
        numbered=numbered,
        cropped=True,
    )
