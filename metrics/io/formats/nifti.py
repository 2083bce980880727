"""NIfTI-1 and -2, Analyze and MGZ, through nibabel."""

import gzip
import math
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import deflate
import nibabel
import numpy as np
from isal import igzip
from nibabel.volumeutils import apply_read_scaling

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Frame, Grid
from ...geometry.limits import check_shape, check_stored
from ...geometry.mapped import MappedFile
from ...geometry.placement import SLACK
from .. import files
from ..decoding.voxels import runs_of_stream
from ..raster import Raster, build_affine, hex_colour

_MILLIMETRES = {1: ("metres", 1000.0), 3: ("microns", 0.001)}  # By the low bits of xyzt_units.
STREAMED_FROM = 4 << 20  # Bytes.
_MOST_TRAILING = 1 << 24  # Bytes after the voxels, through which a file is read to its checksum.
_LONGEST_IN_VERSION_1 = 32_767
_MGH_VERSION = 0xFF  # FreeSurfer keeps an intent in the version number's higher bytes.


class _MghHeader(nibabel.freesurfer.mghformat.MGHHeader):
    @staticmethod
    def chk_version(hdr: Any, fix: bool = False) -> Any:
        hdr["version"] &= _MGH_VERSION
        return nibabel.freesurfer.mghformat.MGHHeader.chk_version(hdr, fix)


class _MghImage(nibabel.MGHImage):
    header_class = _MghHeader


def read(path: Path, *, mapped: bool = False) -> Raster:
    """If it is ``mapped``, the array of a file that is not compressed stays in that file."""
    return from_image(open_image(path), path.name, mapped=mapped)


def read_labels(path: Path) -> Raster:
    """A large label map is scanned while it is inflated, and never exists as an array."""
    image = open_image(path)
    stored, shape = image.dataobj, tuple(map(int, image.shape[:3]))
    check_shape(image.shape, path.name)
    is_volume = len(shape) == 3 and min(shape) > 1 and math.prod(shape) == math.prod(map(int, image.shape))
    is_plain = stored.dtype.kind in "iuf" and stored.dtype.itemsize <= 8 and ".nii" in files.suffix(path)
    if not (is_volume and is_plain) or math.prod(shape) * stored.dtype.itemsize < STREAMED_FROM:
        return from_image(image, path.name)
    with (igzip.open if _opener(path) is gzip.open else open)(path, "rb") as stream:
        stream.seek(stored.offset)
        runs = runs_of_stream(stream, shape, stored.dtype)
        if runs:
            stream.read(_MOST_TRAILING)  # The checksum is verified at the end.
    if runs is None:
        return from_image(image, path.name)
    runs = replace(runs, values=apply_read_scaling(runs.values, stored.slope, stored.inter))
    return replace(_described(image, path.name, np.broadcast_to(runs.values[0], shape)), runs=runs)


def to_bytes(array: np.ndarray, grid: Grid, description: str, *, compressed: bool) -> bytes:
    """Like its source, it states no orientation if the grid has none. A qform cannot hold a shear, so may be unset."""
    kind = nibabel.Nifti1Image if max(array.shape) <= _LONGEST_IN_VERSION_1 else nibabel.Nifti2Image
    image = kind(array, grid.affine)
    code = 0 if grid.frame is Frame.UNORIENTED else 1
    image.set_sform(grid.affine, code)
    image.set_qform(grid.affine, code if grid.is_orthogonal else 0)
    image.header.set_xyzt_units("mm" if grid.unit == "mm" else "unknown")
    image.header["descrip"] = description
    content = image.to_bytes()
    return bytes(deflate.gzip_compress(content, 1)) if compressed else content


def open_image(path: Path) -> Any:
    """The header alone."""
    if path.suffix.lower() in (".hdr", ".img"):
        partner = path.with_suffix(path.suffix.translate(str.maketrans("hdrimgHDRIMG", "imghdrIMGHDR")))
        if not partner.exists():
            raise InputError(f"{path.name} needs {partner.name}, which is missing.", fix="Keep both together.")
        return nibabel.load(path, mmap=False)
    if path.name.lower().endswith(".img.gz"):
        return nibabel.load(path, mmap=False)
    # Scripts write these endings without compressing, and browsers unpack a download and keep its name.
    with _opener(path)(path, "rb") as stream:
        is_version_2 = nibabel.Nifti2Header.may_contain_header(stream.read(nibabel.Nifti2Header.sizeof_hdr))
        is_mgh = path.suffix.lower() in (".mgz", ".mgh")
        kind = _MghImage if is_mgh else nibabel.Nifti2Image if is_version_2 else nibabel.Nifti1Image
        stream.seek(0)
        image = kind.from_stream(stream)
    image.dataobj.file_like = str(path)  # type: ignore[attr-defined]
    return image


def _opener(path: Path) -> Any:
    with path.open("rb") as stream:
        return gzip.open if stream.read(2) == b"\x1f\x8b" else open


def from_image(image: Any, name: str, *, mapped: bool = False) -> Raster:
    check_shape(image.shape, name)
    return _described(image, name, _voxels(image, name, mapped))


def _described(image: Any, name: str, array: np.ndarray) -> Raster:
    affine, frame, notes = _geometry(image, name)
    is_colour = array.dtype.names is not None and array.dtype.names[:3] == ("R", "G", "B")
    if is_colour:
        array = np.stack([array[part] for part in "RGB"], axis=-1).reshape(*(*array.shape, 1)[:3], 3)
    names, colours = _label_table(image)
    affine = build_affine(affine[:3, :3], affine[:3, 3])
    return Raster(name, array, affine, frame, names, colours, tuple(notes), is_colour=is_colour)


def _voxels(image: Any, name: str, mapped: bool) -> np.ndarray:
    stored = image.dataobj
    if not isinstance(getattr(stored, "file_like", None), str) or not hasattr(stored, "offset"):
        return np.asanyarray(stored)
    path = Path(stored.file_like)
    needed = stored.offset + math.prod(map(int, stored.shape)) * stored.dtype.itemsize
    if path.suffix.lower() in (".bz2", ".zst"):
        return np.asanyarray(stored)
    is_compressed = path.suffix.lower() != ".img" and _opener(path) is gzip.open
    check_stored(needed, path.stat().st_size, name, compressed=is_compressed)
    if is_compressed:
        content = _inflate(path, needed)
    else:
        content = MappedFile.of(path) if mapped else np.fromfile(path, np.uint8, needed)
    raw = np.ndarray(stored.shape, stored.dtype, content, stored.offset, order="F")
    return apply_read_scaling(raw, stored.slope, stored.inter)


def _inflate(path: Path, needed: int) -> Any:
    """The whole file, with its checksum verified. nibabel stops short of the checksum."""
    try:
        if len(content := deflate.gzip_decompress(path.read_bytes(), needed)) == needed:
            return content
    except deflate.DeflateError:
        pass
    # libdeflate, three times faster, takes one member of a known size. MGZ has a footer, and bgzip many members.
    with gzip.open(path) as stream:
        content = stream.read(needed)
        stream.read(_MOST_TRAILING)
    check_stored(needed, len(content), path.name, compressed=False)
    return content


def _geometry(image: Any, name: str) -> tuple[np.ndarray, Frame, list[str]]:
    """The affine in mm, after checking the header against itself. One with no orientation lies where ITK puts it."""
    header = image.header
    if not isinstance(header, nibabel.Nifti1Header):
        matrix_file = getattr(image.file_map.get("mat"), "filename", None)
        if isinstance(header, nibabel.AnalyzeHeader) and not (matrix_file and Path(matrix_file).exists()):
            return LPS_TO_RAS @ np.diag([*(*header.get_zooms(), 1)[:3], 1]), Frame.UNORIENTED, []
        return image.affine, Frame.PATIENT, []

    pixdim, used = header["pixdim"][1:4].astype(float), np.array((*image.shape, 1, 1)[:3]) > 1
    frame, notes = Frame.PATIENT, []
    affine = np.array(header.get_best_affine() if image.affine is None else image.affine, dtype=float)
    scale = np.linalg.norm(affine[:3, :3], axis=0)
    if not np.allclose(affine, header.get_best_affine(), atol=1e-3):
        pass  # The affine was changed in memory, and the header has not followed yet.
    elif not header["sform_code"] and not header["qform_code"]:
        affine, frame = LPS_TO_RAS @ np.diag([*np.where(used, pixdim, 1), 1]), Frame.UNORIENTED
    elif not np.allclose(scale[used], pixdim[used], rtol=1e-3):
        sizes = "×".join(f"{size:.4g}" for size in pixdim[used])
        if np.allclose(scale[used], 1, atol=1e-3):
            affine[:3, :3] *= np.where(used, pixdim, 1)
            notes.append(f"{name} has an sform of unit scale, so its voxel size is its pixdim, {sizes}.")
        else:
            notes.append(f"The pixdim of {name}, {sizes}, disagrees with its sform. The sform was used.")
    elif header["sform_code"] and header["qform_code"]:
        corners = Grid.of_array(image.shape[:3]).corners
        difference = header.get_qform() - affine
        gap = np.linalg.norm(corners @ difference[:3, :3].T + difference[:3, 3], axis=1).max()
        if gap > SLACK * scale.max():
            notes.append(f"The qform and sform of {name} lie {gap:.1f} mm apart. The sform was used.")
    if unit := _MILLIMETRES.get(int(header["xyzt_units"]) & 7):
        affine[:3] *= unit[1]
        notes.append(f"{name} is in {unit[0]}, which were converted to mm.")
    return affine, frame, notes


def _label_table(image: Any) -> tuple[dict[int, str], dict[int, str]]:
    """Names and colours from the Caret XML extension that TotalSegmentator and Workbench write."""
    names, colours = {}, {}
    for extension in getattr(image.header, "extensions", ()):
        if b"<LabelTable" in extension.content:
            for label in ElementTree.fromstring(extension.content.rstrip(b"\0")).iter("Label"):
                key = int(label.attrib["Key"])
                names[key] = (label.text or "").strip()
                colours[key] = hex_colour(*(float(label.get(part, 1)) for part in ("Red", "Green", "Blue")))
    return {key: name for key, name in names.items() if key and name}, colours
