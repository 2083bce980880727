"""NIfTI-1 and -2, Analyze and MGZ, through nibabel."""

import gzip
import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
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

_OTHER_UNITS = {1: ("metres", 1000.0), 3: ("microns", 0.001)}  # Their names and sizes in mm, by xyzt_units' low bits.
STREAMED_FROM = 4 << 20  # Bytes.
_MOST_TRAILING = 1 << 24  # Bytes after the voxels, through which a file is read to its checksum.
_LONGEST_IN_VERSION_1 = 32_767
_MGH_VERSION = 0xFF  # FreeSurfer keeps an intent in the version number's higher bytes.

Image = Any  # Any of nibabel's images. Their common base class declares little of what these formats share.


class _Geometry(NamedTuple):
    """An affine, the frame that it leads to, and notes on what had to be decided."""

    affine: np.ndarray
    frame: Frame = Frame.PATIENT
    notes: tuple[str, ...] = ()


class _MghHeader(nibabel.freesurfer.mghformat.MGHHeader):
    @staticmethod
    def chk_version(hdr: Any, fix: bool = False) -> Any:
        hdr["version"] &= _MGH_VERSION
        return nibabel.freesurfer.mghformat.MGHHeader.chk_version(hdr, fix)


class _MghImage(nibabel.MGHImage):
    header_class = _MghHeader


def read(path: Path, *, mapped: bool = False) -> Raster:
    """Read a file. If it is ``mapped`` and not compressed, its voxels stay on disk until they are used."""
    return from_image(open_image(path), path.name, mapped=mapped)


def read_labels(path: Path) -> Raster:
    """A large label map is scanned while it is inflated, and never exists as an array."""
    image = open_image(path)
    stored = image.dataobj
    check_shape(image.shape, path.name)
    if not _is_worth_streaming(image, path):
        return from_image(image, path.name)
    shape = tuple(map(int, image.shape[:3]))
    open_stream = igzip.open if _is_gzipped(path) else open
    with open_stream(path, "rb") as stream:
        stream.seek(stored.offset)
        runs = runs_of_stream(stream, shape, stored.dtype)
        if runs:
            stream.read(_MOST_TRAILING)  # The checksum is verified at the end.
    if runs is None:
        return from_image(image, path.name)
    runs = replace(runs, values=apply_read_scaling(runs.values, stored.slope, stored.inter))
    return replace(_described(image, path.name, np.broadcast_to(runs.values[0], shape)), runs=runs)


def _is_worth_streaming(image: Image, path: Path) -> bool:
    """Whether it is one large volume of plain numbers, in one file with its header."""
    shape = tuple(map(int, image.shape[:3]))
    dtype = image.dataobj.dtype
    is_volume = len(shape) == 3 and min(shape) > 1 and math.prod(shape) == math.prod(map(int, image.shape))
    is_plain = dtype.kind in "iuf" and dtype.itemsize <= 8 and ".nii" in files.suffix(path)
    return is_volume and is_plain and math.prod(shape) * dtype.itemsize >= STREAMED_FROM


def to_bytes(array: np.ndarray, grid: Grid, description: str, *, compressed: bool) -> bytes:
    """A NIfTI file of an array on a grid. It states no orientation if the grid has none."""
    if max(array.shape) <= _LONGEST_IN_VERSION_1:
        image = nibabel.Nifti1Image(array, grid.affine)
    else:
        image = nibabel.Nifti2Image(array, grid.affine)
    code = 0 if grid.frame is Frame.UNORIENTED else 1
    image.set_sform(grid.affine, code)
    image.set_qform(grid.affine, code if grid.is_orthogonal else 0)  # A qform cannot hold a shear.
    image.header.set_xyzt_units("mm" if grid.unit == "mm" else "unknown")
    image.header["descrip"] = description
    content = image.to_bytes()
    if compressed:
        return bytes(deflate.gzip_compress(content, 1))
    return content


def open_image(path: Path) -> Image:
    """Read a file's header, and none of its voxels."""
    if path.suffix.lower() in (".hdr", ".img"):
        partner = path.with_suffix(path.suffix.translate(str.maketrans("hdrimgHDRIMG", "imghdrIMGHDR")))
        if not partner.exists():
            raise InputError(f"{path.name} needs {partner.name}, which is missing.", fix="Keep both together.")
        return nibabel.load(path, mmap=False)
    if path.name.lower().endswith(".img.gz"):
        return nibabel.load(path, mmap=False)
    # Scripts write these endings without compressing, and browsers unpack a download and keep its name.
    open_stream = gzip.open if _is_gzipped(path) else open
    with open_stream(path, "rb") as stream:
        kind = _image_class(path, stream.read(nibabel.Nifti2Header.sizeof_hdr))
        stream.seek(0)
        image = kind.from_stream(stream)
    image.dataobj.file_like = str(path)  # type: ignore[attr-defined]
    return image


def _image_class(path: Path, start: bytes) -> type[nibabel.MGHImage | nibabel.Nifti1Image]:
    if path.suffix.lower() in (".mgz", ".mgh"):
        return _MghImage
    if nibabel.Nifti2Header.may_contain_header(start):
        return nibabel.Nifti2Image
    return nibabel.Nifti1Image


def _is_gzipped(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


def from_image(image: Image, name: str, *, mapped: bool = False) -> Raster:
    check_shape(image.shape, name)
    return _described(image, name, _voxels(image, name, mapped))


def _described(image: Image, name: str, array: np.ndarray) -> Raster:
    """An image's voxels, with what its header says about them."""
    affine, frame, notes = _geometry(image, name)
    is_colour = array.dtype.names is not None and array.dtype.names[:3] == ("R", "G", "B")
    if is_colour:
        array = np.stack([array[part] for part in "RGB"], axis=-1).reshape(*(*array.shape, 1)[:3], 3)
    names, colours = _label_table(image)
    affine = build_affine(affine[:3, :3], affine[:3, 3])
    return Raster(name, array, affine, frame, names, colours, notes, is_colour=is_colour)


def _voxels(image: Image, name: str, mapped: bool) -> np.ndarray:
    """Voxels that lie in a file are read here, faster than by nibabel, and with the file's size checked first."""
    stored = image.dataobj
    if not isinstance(getattr(stored, "file_like", None), str) or not hasattr(stored, "offset"):
        return np.asanyarray(stored)
    path = Path(stored.file_like)
    needed = stored.offset + math.prod(map(int, stored.shape)) * stored.dtype.itemsize
    if path.suffix.lower() in (".bz2", ".zst"):
        return np.asanyarray(stored)
    is_compressed = path.suffix.lower() != ".img" and _is_gzipped(path)
    check_stored(needed, path.stat().st_size, name, compressed=is_compressed)
    if is_compressed:
        content = _inflate(path, needed)
    elif mapped:
        content = MappedFile.of(path)
    else:
        content = np.fromfile(path, np.uint8, needed)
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


def _geometry(image: Image, name: str) -> _Geometry:
    """Where an image lies, in mm. One with no orientation lies where ITK puts it."""
    header = image.header
    if not isinstance(header, nibabel.Nifti1Header):
        return _geometry_of_analyze_or_mgh(image)
    affine, frame, notes = _checked_geometry(image, name)
    if unit := _OTHER_UNITS.get(int(header["xyzt_units"]) & 7):
        unit_name, millimetres = unit
        affine[:3] *= millimetres
        notes += (f"{name} is in {unit_name}, which were converted to mm.",)
    return _Geometry(affine, frame, notes)


def _geometry_of_analyze_or_mgh(image: Image) -> _Geometry:
    """Analyze has an orientation only if SPM's matrix file lies beside it."""
    matrix_file = getattr(image.file_map.get("mat"), "filename", None)
    has_matrix = matrix_file and Path(matrix_file).exists()
    if isinstance(image.header, nibabel.AnalyzeHeader) and not has_matrix:
        spacing = (*image.header.get_zooms(), 1)[:3]
        return _Geometry(LPS_TO_RAS @ np.diag([*spacing, 1]), Frame.UNORIENTED)
    return _Geometry(image.affine)


def _checked_geometry(image: Image, name: str) -> _Geometry:
    """NIfTI states its geometry up to three times, as sform, qform and pixdim. A note says where they disagree."""
    header = image.header
    affine = np.array(header.get_best_affine(), dtype=float)
    if image.affine is not None:
        if not np.allclose(image.affine, affine, atol=1e-3):
            # The affine was changed in memory, and the header has not followed yet.
            return _Geometry(np.array(image.affine, dtype=float))
        affine = np.array(image.affine, dtype=float)

    pixdim = header["pixdim"][1:4].astype(float)
    is_used = np.array((*image.shape, 1, 1)[:3]) > 1
    spacing = np.where(is_used, pixdim, 1)
    if not header["sform_code"] and not header["qform_code"]:
        return _Geometry(LPS_TO_RAS @ np.diag([*spacing, 1]), Frame.UNORIENTED)

    scale = np.linalg.norm(affine[:3, :3], axis=0)
    if not np.allclose(scale[is_used], pixdim[is_used], rtol=1e-3):
        sizes = "×".join(f"{size:.4g}" for size in pixdim[is_used])
        if np.allclose(scale[is_used], 1, atol=1e-3):
            affine[:3, :3] *= spacing
            note = f"{name} has an sform of unit scale, so its voxel size is its pixdim, {sizes}."
        else:
            note = f"The pixdim of {name}, {sizes}, disagrees with its sform. The sform was used."
        return _Geometry(affine, notes=(note,))

    if header["sform_code"] and header["qform_code"]:
        corners = Grid.of_array(image.shape[:3]).corners
        difference = header.get_qform() - affine
        gap = np.linalg.norm(corners @ difference[:3, :3].T + difference[:3, 3], axis=1).max()
        if gap > SLACK * scale.max():
            note = f"The qform and sform of {name} lie {gap:.1f} mm apart. The sform was used."
            return _Geometry(affine, notes=(note,))
    return _Geometry(affine)


def _label_table(image: Image) -> tuple[dict[int, str], dict[int, str]]:
    """Names and colours from the Caret XML extension that TotalSegmentator and Workbench write."""
    names = {}
    colours = {}
    for extension in getattr(image.header, "extensions", ()):
        if b"<LabelTable" in extension.content:
            for label in ElementTree.fromstring(extension.content.rstrip(b"\0")).iter("Label"):
                key = int(label.attrib["Key"])
                names[key] = (label.text or "").strip()
                colours[key] = hex_colour(*(float(label.get(part, 1)) for part in ("Red", "Green", "Blue")))
    return {key: name for key, name in names.items() if key and name}, colours
