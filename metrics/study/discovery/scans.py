"""The scan that a file leads to: the DICOM series that it refers to, or the array beside its labels."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...io import files
from ...io.formats import containers
from ..roles import Content
from ..study import CaseFiles
from .listing import Item, Listing, list_source
from .matching import Partners


def scans_by_reference(cases: Mapping[str, Item], images: Path | None, references: Listing) -> Partners:
    """Among the given ``images``, or else anywhere in the references' own folder."""
    drawn = {case: item.dicom for case, item in cases.items() if item.dicom and item.dicom.is_segmentation}
    if not drawn:
        return {}
    from ...io.formats.dicom_index import scan_of

    listing = references
    if images or references.is_pattern:
        listing = list_source(images or references.root, Content.IMAGE, per_structure=False)
    series = {item.dicom: item for item in listing.items if item.dicom and item.dicom.is_scan}
    found = {case: scan_of(entry, list(series)) for case, entry in drawn.items()}
    return {case: [series[scan]] for case, scan in found.items() if scan}


def with_own_scan(case: CaseFiles, *, look_around: bool) -> CaseFiles:
    """For a case without an image. With ``look_around``, DICOM files take the series in the reference's folder."""
    reference = case.shared["reference"]
    if "image" in case.shared or not isinstance(reference, Path):
        return case
    scan = None
    with suppress(InputError), files.reading(reference):  # That is said when it is scored.
        if files.suffix(reference) in files.FORMATS["containers"].endings:
            scan = reference if containers.has_scan(reference) else None
        elif look_around and all(isinstance(path, Path) and files.is_dicom(path) for path in case.paths):
            scan = _series_beside(reference)
    return replace(case, shared={**case.shared, "image": scan}) if scan else case


def _series_beside(reference: Path) -> Path | None:
    from ...io.formats.dicom_index import entry, index, scan_of

    folder = reference if reference.is_dir() else reference.parent
    found = index(folder, [path for path in files.data_files(folder) if files.format_of(path) == "dicom"])
    drawn = next((one for one in found if one.is_segmentation), None) if reference.is_dir() else entry(reference)
    scan = scan_of(drawn, found) if drawn and drawn.is_segmentation else None
    return scan.path if scan else None
