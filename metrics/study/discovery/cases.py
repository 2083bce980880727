"""From a study's sources to its cases: choosing the way to find them, and completing what was found."""

import re
from dataclasses import replace

from ...errors import InputError
from ...io import files
from ...io.read import is_path
from ...options import Protocol
from ..study import CaseFiles, Sources
from . import learn2reg
from .found import Found, with_before
from .frames import at_one_frame, by_frame, with_time_axis
from .leading import Given, leading_folder
from .manifest import read_manifest
from .outputs import unpacked, with_unfinished_runs
from .pairing import pair_folders
from .scans import takes_scans, with_own_scan


def find_cases(sources: Sources, protocol: Protocol, *, one_case: bool) -> tuple[Found, Protocol]:
    """The cases, and the protocol with what their files showed about the time axis."""
    may_be_cohort = not one_case and all(map(is_path, sources.paths))
    leader = None
    if may_be_cohort:
        leader = leading_folder(sources, per_structure=protocol.per_structure)
    found = _find(sources, leader, per_structure=protocol.per_structure)
    if sources.task.has_transforms:
        found = _with_tool_outputs(found)
    if takes_scans(sources.task):
        found = found._replace(cases=tuple(with_own_scan(case, look_around=not leader) for case in found.cases))
    if sources.task.has_frames:
        protocol = with_time_axis(found.cases, protocol)
        found = _with_frames(found, protocol, may_be_cohort=may_be_cohort)
    return found, protocol


def _find(sources: Sources, leader: Given | None, *, per_structure: bool) -> Found:
    if description := learn2reg.description_of(sources):
        return learn2reg.read_description(description, sources)
    if sources.manifest:
        return read_manifest(sources.manifest, sources)
    if not leader:
        return _one_case(sources)
    if sources.task.has_transforms and (found := learn2reg.by_names(sources)):
        return found
    return pair_folders(_with_nnunet_images(sources), leader, per_structure=per_structure)


def _one_case(sources: Sources) -> Found:
    if sources.chosen:
        raise InputError("Cases can only be chosen from folders of cases, and this is one case.")
    first = sources.paths[0]
    name = files.stem(files.place_of(first)) if is_path(first) else "case"
    case = CaseFiles(sources.shared, with_before(sources), name=name)
    return Found((case,), available=1, is_cohort=False)


def _with_nnunet_images(sources: Sources) -> Sources:
    """nnU-Net keeps the scans for labelsTr in imagesTr, so they need not be given."""
    labels = sources.shared.get("reference")
    if labels and "image" not in sources.shared and re.fullmatch("labels(Tr|Ts)", labels.name):
        images = labels.with_name(labels.name.replace("labels", "images"))
        if images.is_dir():
            return replace(sources, shared={**sources.shared, "image": images})
    return sources


def _with_tool_outputs(found: Found) -> Found:
    """Each folder that ANTs or elastix wrote is replaced by the files in it."""
    cases = []
    for case in found.cases:
        lacks_moving = "moving" not in case.shared
        methods = {method: unpacked(given, with_warped=lacks_moving) for method, given in case.methods.items()}
        cases.append(replace(case, methods=methods))
    finished, on_stages = with_unfinished_runs(cases)
    return found._replace(cases=finished, remarks=on_stages + found.remarks)


def _with_frames(found: Found, protocol: Protocol, *, may_be_cohort: bool) -> Found:
    """Each time point becomes a case, so that one series may make a cohort."""
    if may_be_cohort:
        cases, on_frames = by_frame(found.cases, protocol)
    else:
        cases = (at_one_frame(found.cases[0], protocol),)
        on_frames = ()
    remarks = on_frames + _remarks_on_one_array(cases[0], protocol) + found.remarks
    return found._replace(cases=cases, remarks=remarks, is_cohort=found.is_cohort or len(cases) > 1)


def _remarks_on_one_array(case: CaseFiles, protocol: Protocol) -> tuple[str, ...]:
    """One key serves both sides, so where they are in one file, an array may be scored against itself unnoticed."""
    reference = case.shared["reference"]
    if not (protocol.key and is_path(reference)):
        return ()
    remarks = []
    for method, given in case.methods.items():
        is_same_file = is_path(given.get("prediction")) and given["prediction"] == reference
        if is_same_file and protocol.of_method(method).key == protocol.key:
            remarks.append(f"The array {protocol.key} is both the reference and the prediction of {method}.")
    return tuple(remarks)
