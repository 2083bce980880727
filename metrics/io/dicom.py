"""Telling the kinds of DICOM apart. No identifier but the frame of reference leaves these readers."""

import warnings
from pathlib import Path
from typing import Any

import pydicom

from ..errors import InputError
from ..segmentation import Segmentation
from . import dicom_seg, dicom_series, rtstruct
from .raster import Raster
from .rtstruct import Contours

_SEGMENTATIONS = ("SEG", "RTSTRUCT")
_NOT_SCANS = (*_SEGMENTATIONS, "RTDOSE")


def read(
    files: list[Path], name: str, *, as_image: bool, threshold: float | str | None
) -> Raster | Segmentation | Contours:
    """The one segmentation among the files, or the image that they make up."""
    # pydicom warns of each value that breaks the standard, and quotes it, patient names included.
    with warnings.catch_warnings(action="ignore"):
        headers = [_header(file) for file in files]
        drawn = [header for header in headers if header.get("Modality") in _SEGMENTATIONS]
        if drawn and not as_image:
            if len(drawn) > 1:
                raise InputError(f"{name} holds {len(drawn)} DICOM segmentations.", fix="Give the file itself.")
            if drawn[0].Modality == "RTSTRUCT":
                return rtstruct.read(drawn[0], name)
            return dicom_seg.read(pydicom.dcmread(drawn[0].filename), name, threshold)
        scans = [header for header in headers if "Rows" in header and header.get("Modality") not in _NOT_SCANS]
        if not scans:
            raise InputError(f"{name} holds no DICOM {'image' if as_image else 'image, SEG or RTSTRUCT'}.")
        return dicom_series.read(scans, name)


def is_segmentation(file: Path) -> bool:
    with warnings.catch_warnings(action="ignore"):
        return pydicom.dcmread(file, specific_tags=["Modality"], force=True).get("Modality") in _SEGMENTATIONS


def _header(file: Path) -> Any:
    # Some planning systems write an RTSTRUCT without the preamble.
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if "Modality" not in header and file.name != "DICOMDIR":
        raise InputError(f"{file.name} is not a DICOM file, or is truncated.")
    for tag in ("ROIContourSequence", "RTROIObservationsSequence"):
        stored = header.get_item(tag, keep_deferred=True) if tag in header else None
        if getattr(stored, "is_raw", False) and len(stored.value or b"") < stored.length < 0xFFFFFFFF:  # type: ignore[union-attr]
            raise InputError(f"{file.name} is truncated.", fix="Copy or export it again.")
    return header
