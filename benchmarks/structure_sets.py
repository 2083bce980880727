"""Simulated RTSTRUCTs, laid out as planning systems write them."""

from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ImplicitVRLittleEndian, RTStructureSetStorage, generate_uid

from . import cases

SHAPE, SPACING = (512, 512, 200), (1.0, 1.0, 2.0)
_FRAME = generate_uid(entropy_srcs=["frame"])


def _item(**values: Any) -> Dataset:
    item = Dataset()
    for keyword, value in values.items():
        setattr(item, keyword, value)
    return item


def _contour(points: np.ndarray, number: int) -> Dataset:
    image = _item(
        ReferencedSOPClassUID=CTImageStorage, ReferencedSOPInstanceUID=generate_uid(entropy_srcs=[str(number)])
    )
    return _item(
        ContourImageSequence=[image],
        ContourGeometricType="CLOSED_PLANAR",
        NumberOfContourPoints=len(points),
        ContourData=[f"{value:.2f}" for value in points.ravel()],
    )


def save(path: Path, seed: int, organs: int = 40, *, states_lengths: bool = True) -> Path:
    """Lumpy ellipsoids of 30 to 120 slices, with a point at about every 1.5 mm. The seed moves their outlines."""
    layout, error = np.random.default_rng(0), np.random.default_rng(seed)
    names, drawn = [], []
    for number in range(1, organs + 1):
        centre, radii = layout.uniform((150, 150, 65), (360, 360, 135)), layout.uniform((15, 15, 15), (70, 70, 60))
        phase, contours = error.uniform(0, 6), []
        for plane in range(int(centre[2] - radii[2]) + 1, int(centre[2] + radii[2])):
            share = np.sqrt(1 - ((plane - centre[2]) / radii[2]) ** 2)
            angles = np.linspace(0, 2 * np.pi, 12 + int(4 * share * radii[:2].mean()), endpoint=False)
            ring = np.column_stack([np.cos(angles), np.sin(angles)]) * share * radii[:2]
            ring = centre[:2] + ring * (1 + 0.05 * np.sin(5 * angles + phase + plane / 9))[:, None]
            contours.append(_contour(np.column_stack([-ring, np.full(len(ring), plane * SPACING[2])]), plane))
        names.append(_item(ROINumber=number, ROIName=f"organ {number}", ReferencedFrameOfReferenceUID=_FRAME))
        drawn.append(_item(ReferencedROINumber=number, ContourSequence=contours))
    whole = _item(SOPClassUID=RTStructureSetStorage, SOPInstanceUID=generate_uid(), Modality="RTSTRUCT")
    whole.update(_item(StructureSetROISequence=names, ROIContourSequence=drawn, RTROIObservationsSequence=[]))
    for element in whole.iterall():
        element.is_undefined_length = element.VR == "SQ" and not states_lengths
    whole.file_meta = FileMetaDataset(_item(TransferSyntaxUID=ImplicitVRLittleEndian))
    whole.save_as(path, enforce_file_format=True)
    return path


def save_pair(folder: Path) -> list[Path]:
    """Two of them, and a scan that gives their grid."""
    scan = cases.save(folder / "scan.nii.gz", np.zeros(SHAPE, np.int16), SPACING)
    return [save(folder / "manual.dcm", 1), save(folder / "auto.dcm", 2), scan]
