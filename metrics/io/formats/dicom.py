"""Telling the kinds of DICOM apart. No identifier but UIDs leaves these readers, and none reaches a result."""

from pathlib import Path

import pydicom
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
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
_UNDEFINED_LENGTH = 0xFFFF_FFFF


def read(
    files: list[Path], name: str, *, as_image: bool, threshold: float | str | None, frame: int | None = None
) -> Raster | Segmentation | Contours:
    """The one segmentation among the files, or the image that they make up."""
    if as_image:  # A damaged segmentation in a scan's folder is no fault of the scan.
        files = [file for file in files if _modality(file) not in NOT_SCANS]
    headers = [_header(file) for file in files]
    drawn = [header for header in headers if header.get("Modality") in SEGMENTATIONS]
    if len(drawn) > 1:
        raise InputError(f"{name} holds {len(drawn)} DICOM segmentations.", fix="Give the file itself.")
    if drawn:
        (header,) = drawn
        if header.Modality == "RTSTRUCT":
            return rtstruct.read(header, name)
        return dicom_seg.read(dicom_series.with_pixels(header), name, threshold, frame)
    scans = [header for header in headers if "Rows" in header and header.get("Modality") not in NOT_SCANS]
    if not scans:
        sought = "image" if as_image else "image, SEG or RTSTRUCT"
        raise InputError(f"{name} holds no DICOM {sought}.")
    # Beside slices, what has no place in the patient is a portal image, a screenshot or a report.
    slices = [header for header in scans if dicom_series.is_placed(header) and header.Modality != "RTIMAGE"]
    return dicom_series.read(slices or scans, name)


def _modality(file: Path) -> str:
    with file.open("rb") as stream:
        return str(read_partial(stream, lambda tag, *_: tag > _MODALITY, force=True).get("Modality", ""))


def _header(file: Path) -> Dataset:
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if "Modality" not in header:
        raise InputError(f"{file.name} is not a DICOM file, or is truncated.")
    if "TransferSyntaxUID" not in header.file_meta:  # Some systems write neither the preamble nor what follows it.
        is_implicit, _ = header.original_encoding
        header.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian if is_implicit else ExplicitVRLittleEndian
    for tag in ("ROIContourSequence", "RTROIObservationsSequence"):
        if tag in header and _is_cut_short(header.get_item(tag, keep_deferred=True)):
            raise InputError(f"{file.name} is truncated.", fix="Copy or export it again.")
    return header


def _is_cut_short(element: object) -> bool:
    """Whether the file ends before an element does, which pydicom lets pass."""
    if not isinstance(element, RawDataElement):
        return False
    return len(element.value or b"") < element.length < _UNDEFINED_LENGTH
