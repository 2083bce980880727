"""Finding the scan that labels lead to: the DICOM series that they refer to, or the array beside them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...io import files
from ...io.formats import containers
from ..roles import Content
from ..study import CaseFiles
from ..tasks import Task
from .conflicts import Matches
from .listing import Item, Listing, list_source


def takes_scans(task: Task) -> bool:
    """Whether its cases may have a scan to draw on, which is looked for even if none was given."""
    return any(role.name == "image" for role in task.roles)


def scans_by_reference(cases: Mapping[str, Item], images: Path | None, references: Listing) -> Matches:
    """The series that each DICOM reference refers to: among the ``images``, or else in the references' own folder."""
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
    """The case with the scan that its reference leads to, unless it has an image already.

    With ``look_around``, a case of DICOM files takes the series in the reference's folder.
    """
    reference = case.shared["reference"]
    if "image" in case.shared or not isinstance(reference, Path):
        return case
    scan = None
    with suppress(InputError), files.reading(reference):  # An unreadable file is reported when it is scored.
        if files.suffix(reference) in files.FORMATS["containers"].endings:
            if containers.has_scan(reference):
                scan = reference
        elif look_around and all(isinstance(path, Path) and files.is_dicom(path) for path in case.paths):
            scan = _series_beside(reference)
    if not scan:
        return case
    return replace(case, shared={**case.shared, "image": scan})


def _series_beside(reference: Path) -> Path | None:
    from ...io.formats.dicom_index import entry, index, scan_of

    folder = reference if reference.is_dir() else reference.parent
    entries = index(folder, [path for path in files.data_files(folder) if files.format_of(path) == "dicom"])
    if reference.is_dir():
        drawn = next((one for one in entries if one.is_segmentation), None)
    else:
        drawn = entry(reference)
    if drawn and drawn.is_segmentation and (scan := scan_of(drawn, entries)):
        return scan.path
    return None
