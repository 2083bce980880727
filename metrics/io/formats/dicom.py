"""Telling the kinds of DICOM apart. No identifier but UIDs leaves these readers, and none reaches a result."""

from pathlib import Path
from typing import Any

import pydicom
from pydicom.filereader import read_partial
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

from ...errors import InputError
from ...masks.segmentation import Segmentation
from ..contours import Contours
from ..raster import Raster
from . import dicom_seg, dicom_series, rtstruct

SEGMENTATIONS = ("SEG", "RTSTRUCT")
NOT_SCANS = (*SEGMENTATIONS, "RTDOSE")
_MODALITY = 0x0008_0060


def read(
    files: list[Path], name: str, *, as_image: bool, threshold: float | str | None, frame: int | None = None
) -> Raster | Segmentation | Contours:
    """The one segmentation among the files, or the image that they make up."""
    if as_image:  # A damaged segmentation in a scan's folder is no fault of the scan.
        files = [file for file in files if _modality(file) not in NOT_SCANS]
    headers = [_header(file) for file in files]
    drawn = [header for header in headers if header.get("Modality") in SEGMENTATIONS]
    if drawn:
        if len(drawn) > 1:
            raise InputError(f"{name} holds {len(drawn)} DICOM segmentations.", fix="Give the file itself.")
        if drawn[0].Modality == "RTSTRUCT":
            return rtstruct.read(drawn[0], name)
        return dicom_seg.read(dicom_series.with_pixels(drawn[0]), name, threshold, frame)
    scans = [header for header in headers if "Rows" in header and header.get("Modality") not in NOT_SCANS]
    if not scans:
        raise InputError(f"{name} holds no DICOM {'image' if as_image else 'image, SEG or RTSTRUCT'}.")
    # Beside slices, what has no place in the patient is a portal image, a screenshot or a report.
    slices = [header for header in scans if dicom_series.is_placed(header) and header.Modality != "RTIMAGE"]
    return dicom_series.read(slices or scans, name)


def _modality(file: Path) -> str:
    with file.open("rb") as stream:
        return str(read_partial(stream, lambda tag, *_: tag > _MODALITY, force=True).get("Modality", ""))


def _header(file: Path) -> Any:
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if "Modality" not in header:
        raise InputError(f"{file.name} is not a DICOM file, or is truncated.")
    if "TransferSyntaxUID" not in header.file_meta:  # Some systems write neither the preamble nor what follows it.
        is_implicit = header.original_encoding[0]
        header.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian if is_implicit else ExplicitVRLittleEndian
    for tag in ("ROIContourSequence", "RTROIObservationsSequence"):
        stored = header.get_item(tag, keep_deferred=True) if tag in header else None
        if getattr(stored, "is_raw", False) and len(stored.value or b"") < stored.length < 0xFFFFFFFF:  # type: ignore[union-attr]
            raise InputError(f"{file.name} is truncated.", fix="Copy or export it again.")
    return header
