"""Which files are data, in which format they are, and the errors of reading one."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from isal.igzip_lib import IsalError

from ..errors import InputError
from . import patterns


class Format(NamedTuple):
    """A file format. Its key in `FORMATS` names its reader in `formats`. Longer endings come first."""

    title: str
    endings: tuple[str, ...]


FORMATS = {
    "nifti": Format("NIfTI, MGZ", (".nii.gz", ".nii", ".hdr", ".img", ".img.gz", ".mgz", ".mgh")),
    "nrrd": Format("NRRD", (".seg.nrrd", ".nrrd", ".nhdr")),
    "itk": Format("MetaImage", (".mha", ".mhd")),
    "dicom": Format("DICOM (series, SEG, RTSTRUCT)", (".dcm", ".dicom", ".ima")),
    "pictures": Format("PNG, JPEG, BMP, GIF", (".png", ".jpg", ".jpeg", ".bmp", ".gif")),
    "tiff": Format("TIFF", (".ome.tif", ".ome.tiff", ".tif", ".tiff")),
    "arrays": Format("NumPy", (".npy",)),
    "containers": Format("HDF5 and .npz", (".npz", ".h5", ".hdf5")),
}
_OTHER_ENDINGS = (".tfm", ".mat", ".lta", ".fsl", ".txt", ".toml", ".1d", ".csv", ".fcsv", ".pts")
# The preamble and its mark or, without them, one of the tags with which a data set opens.
_DICOM_START = re.compile(rb".{128}DICM|[\x02\x08]\0[\x00-\x16]\0", re.DOTALL)
_SERIES = re.compile(r"series (\d+) of this folder")
_DAMAGE: tuple[Any, ...] = (EOFError, zlib.error, IsalError, gzip.BadGzipFile, zipfile.BadZipFile)


def as_path(path: str | os.PathLike[str]) -> Path:
    """An absolute path with ``~`` expanded. Links are kept, as their names are the ones that users know."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def _reader_and_ending(path: Path) -> tuple[str, str]:
    name = path.name.lower()
    for reader, known in FORMATS.items():
        if name.endswith(known.endings):
            return reader, next(filter(name.endswith, known.endings))
    return "", ""


def suffix(path: Path) -> str:
    """An image file's whole ending in lower case, such as ``.nii.gz``. It is empty for any other file."""
    _, ending = _reader_and_ending(path)
    return ending


def stem(path: Path) -> str:
    """The name without an ending that segsight knows. Other dots are kept, as in a DICOM UID."""
    ending = suffix(path)
    if not ending and path.suffix.lower() in _OTHER_ENDINGS:
        ending = path.suffix
    return path.name[: len(path.name) - len(ending)]


def format_of(path: Path) -> str | None:
    """A file's key in `FORMATS`, by its ending. DICOM files often have none, and are known by their first bytes."""
    reader, _ = _reader_and_ending(path)
    if reader:
        return reader
    with path.open("rb") as stream:
        if _DICOM_START.match(stream.read(132)):
            return "dicom"
    return None


def spacing_file(tiff: Path) -> Path | None:
    """The JSON file in which nnU-Net may keep a stack's voxel size. One serves all channels of a scan."""
    own = stem(tiff)
    without_channel = re.sub(r"_\d{4}$", "", own)
    candidates = (tiff.with_name(f"{name}.json") for name in dict.fromkeys([own, without_channel]))
    return next((path for path in candidates if path.is_file()), None)


def series_in(folder: Path, number: int) -> Path:
    """A made-up path that stands for one of several DICOM series in a folder. The longest series is number 1."""
    return folder / f"series {number} of this folder"


def series_number(path: Path) -> int | None:
    """The number in a path that `series_in` made up. Any other path has none."""
    found = _SERIES.fullmatch(path.name)
    if found and not path.exists():
        return int(found[1])
    return None


def place_of(path: Path) -> Path:
    """What must exist for an input: itself, or the folder of a pattern or a series."""
    if series_number(path):
        return path.parent
    return patterns.root_of(path)


def visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_visible(path.name))


def is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def data_files(folder: Path) -> list[Path]:
    """The images and label maps in a folder: one entry for a set of files, and no by-products."""
    return data_among([path for path in visible(folder) if not path.is_dir()])


def data_among(members: list[Path]) -> list[Path]:
    """What `data_files` gives, for a folder whose files have been listed already."""
    found = [path for path in members if format_of(path) and stem(path).upper() != "DICOMDIR"]
    others = [path for path in found if format_of(path) != "dicom"]
    if 2 * len(others) < len(found) and all(format_of(path) in ("pictures", "tiff") for path in others):
        return [path for path in found if path not in others]  # Viewers leave previews beside a series.
    # An .img belongs to its .hdr, and nnU-Net writes probabilities as .npz beside each label map.
    by_products = (".img", ".npz")
    stems = {stem(path) for path in found if suffix(path) not in by_products}
    return [path for path in found if suffix(path) not in by_products or stem(path) not in stems]


def is_dicom_folder(folder: Path) -> bool:
    files = data_files(folder)
    return bool(files) and all(format_of(path) == "dicom" for path in files)


def is_dicom(path: Path) -> bool:
    """Whether a file is DICOM, or a folder holds nothing else. What cannot be read is not."""
    try:
        if path.is_dir():
            return is_dicom_folder(path)
        return format_of(path) == "dicom"
    except OSError:
        return False


def check_readable(path: Path) -> None:
    """Refuse a missing or empty file, or a Git LFS pointer, for which no reader would give a useful message."""
    path = place_of(path)
    if not path.exists():
        raise InputError(f"{path.name} does not exist.", fix=f"Check the path: {path}")
    if path.is_dir():
        return
    if not path.is_file():
        raise InputError(f"{path.name} is not a regular file.")
    with path.open("rb") as stream:
        start = stream.read(64)
    if not start:
        raise InputError(f"{path.name} is empty.", fix="Copy or download it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path.name} is a Git LFS pointer, not the data.", fix="Run `git lfs pull`.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a reader raises into an error that names the file. Only a checksum or an early end shows damage."""
    try:
        check_readable(path)
        yield
    except (InputError, NameError, ImportError):
        raise
    except MemoryError:
        raise InputError(f"{path.name} does not fit in this computer's memory.") from None
    except PermissionError:
        raise InputError(f"You have no permission to read {path.name}.") from None
    except Exception as error:
        lines = str(error).strip().splitlines() or [""]
        cause = lines[-1].replace(f"{path.parent}{os.sep}", "")[:160]
        if isinstance(error, _DAMAGE):
            raise InputError(f"{path.name} is truncated or damaged ({cause}).", "Copy or export it again.") from error
        raise InputError(
            f"segsight could not read {path.name} ({type(error).__name__}: {cause}).",
            fix="If other programs open it, the fault is segsight's; otherwise copy or export it again.",
        ) from error
