"""NRRD, and 3D Slicer's segmentations in it, through pynrrd."""

import bz2
import gzip
import io
import math
import re
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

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


def read(path: Path, *, as_image: bool = False, frame: int | None = None) -> Raster | Segmentation:
    with path.open("rb") as stream:
        # pynrrd takes header lines for ASCII and drops the rest, but Slicer writes names in UTF-8.
        header = nrrd.read_header(line.decode(errors="replace") for line in iter(stream.readline, b""))
        check_shape(header["sizes"], path.name)
        segments = sorted(int(found[1]) for key in header if (found := re.fullmatch(r"Segment(\d+)_ID", key)))
        check_structures(len(segments), path.name)
        times = [size for size, kind in zip(header["sizes"], header.get("kinds", ()), strict=False) if kind == "time"]
        if math.prod(times) > 1 and not as_image:
            chosen_frame(frame, math.prod(times), path.name)
        detached = [data_file(path, header.pop(key)) for key in {"data file", "datafile"} & header.keys()]
        with detached[0].open("rb") if detached else nullcontext(stream) as data:
            array = _voxels(header, data, path.name)
    raster = _raster(path.name, header, array)
    return _segmentation(raster, header, segments) if segments else raster


def _voxels(header: dict[str, Any], stream: IO[bytes], name: str) -> np.ndarray:
    """pynrrd inflates all that a file holds. Here the header says how much."""
    if header["encoding"] not in _DECOMPRESSORS:
        return nrrd.read_data(header, stream)
    for _ in range(header.get("lineskip", header.get("line skip", 0))):
        if not stream.readline():
            break
    kind, skip = _determine_datatype(header), header.get("byteskip", header.get("byte skip", 0))
    needed = math.prod(map(int, header["sizes"])) * kind.itemsize
    # A skip of -1 means that the voxels come last, after a header of some other format.
    most = needed + (_LONGEST_SKIP if skip < 0 else min(skip, _LONGEST_SKIP))
    packed = stream.read()
    if header["encoding"] in ("gzip", "gz"):
        check_stored(needed, len(packed), name, compressed=True)
    with _DECOMPRESSORS[header["encoding"]](io.BytesIO(packed)) as inflated:
        content = inflated.read(most + 1)
    if len(content) > most:
        raise InputError(f"{name} holds more than the {needed:,} bytes that its header promises.", "Export it again.")
    check_stored(needed + max(skip, 0), len(content), name, compressed=False)
    return np.frombuffer(content, kind, offset=len(content) - needed).reshape(header["sizes"], order="F")


def _raster(name: str, header: dict[str, Any], array: np.ndarray) -> Raster:
    kinds = header.get("kinds", ["domain"] * array.ndim)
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

    space = header.get("space", "lps").lower()  # ITK, which writes 2D files with no space, means LPS.
    signs = _TO_RAS.get("".join(word[0] for word in space.split("-")) if "-" in space else space)
    affine = build_affine(steps, header.get("space origin", (0, 0, 0)))
    unit = header.get("space units", header.get("units", ["mm"]))[-1]
    affine[:3] *= np.array(signs or (1, 1, 1))[:, None] * MILLIMETRES.get(unit, 1)
    return Raster(
        name,
        array,
        affine,
        Frame.PATIENT if signs and "space directions" in header else Frame.UNORIENTED,
        notes=(f"{name} is in {unit}, which were converted to mm.",) if MILLIMETRES.get(unit, 1) != 1 else (),
        is_colour=any(kind.lower().startswith("rgb") for kind in kinds),
    )


def _segmentation(raster: Raster, header: dict[str, Any], segments: list[int]) -> Segmentation:
    array = raster.array if raster.array.ndim == 4 else raster.array[..., None]
    # Before Slicer 4.11 each segment had a layer of its own, with no layer or value in the header.
    places = [(int(header.get(f"Segment{n}_Layer", n)), int(header.get(f"Segment{n}_LabelValue", 1))) for n in segments]
    found: dict[tuple[int, int], Mask] = {}
    for layer in {layer for layer, _ in places}:
        value_runs = ValueRuns.scan(array[..., layer])
        found |= {(layer, value): mask for value, mask in value_runs.by_value().items()}
    values = [value for _, value in places]
    numbered = len(set(values)) == len(values)
    labels = values if numbered else list(range(1, len(values) + 1))
    return Segmentation(
        raster.name,
        raster.grid(array.shape[:3]),
        value_runs.order,
        {label: found.get(at, Mask.empty(value_runs.order)) for label, at in zip(labels, places, strict=True)},
        {label: header.get(f"Segment{n}_Name", "") for label, n in zip(labels, segments, strict=True)},
        {
            label: hex_colour(*map(float, header.get(f"Segment{n}_Color", "1 1 1").split()))
            for label, n in zip(labels, segments, strict=True)
        },
        raster.notes,
        numbered=numbered,
        cropped=True,
    )
