"""Making a study. The library, the command and the Open page all come through here."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from immutabledict import immutabledict

from ..case.scoring import chosen_metrics
from ..errors import InputError, listed
from ..io import files
from ..io.read import Source, is_path
from ..io.tables.aliases import read_aliases
from ..io.tables.names import find_dataset, with_names
from ..io.tables.text import read_column
from ..options import OBJECT_METRICS, Protocol, find_option
from ..scores.catalog import find_metric
from .discovery import learn2reg
from .discovery.found import Found, with_before
from .discovery.frames import by_frame, with_time_axis
from .discovery.manifest import read_manifest
from .discovery.methods import expanded
from .discovery.outputs import unpacked, with_unfinished_runs
from .discovery.pairing import leading_folder, pair_folders
from .discovery.raters import with_raters
from .discovery.scans import with_own_scan
from .metadata import Metadata, read_metadata
from .roles import raters_in
from .study import PREDICTED, CaseFiles, Files, Sources, Study
from .tasks import REGISTRATION, SEGMENTATION, Task

_CASE_HEADINGS = ("case", "cases", "caseid", "subject", "patient", "id", "name")


def make_study(
    task: Task,
    shared: Files,
    methods: Mapping[str, Files],
    options: Mapping[str, Any],
    *,
    manifest: Source = None,
    one_case: bool = False,
) -> Study:
    """Inputs that are None were not given. With ``one_case``, a folder is never taken for a cohort."""
    known = task.options
    options = {find_option(name, known).name: value for name, value in options.items()}
    raters = shared.get("raters") if task is SEGMENTATION else None
    shared = _resolved({role.name: shared.get(role.name) for role in task.shared_roles if role.name != "raters"})
    methods = {method: _resolved(given) for method, given in methods.items()}
    shared, on_raters = with_raters(shared, raters, methods)
    metadata = options.pop("metadata", None)
    sources = Sources(
        shared,
        expanded(methods, list(filter(is_path, shared.values()))),
        task=task,
        manifest=manifest and files.as_path(manifest),
        chosen=read_cases(options.pop("cases", None)),
        metadata=files.as_path(metadata) if is_path(metadata) else None,
    )
    _check_complete(sources)
    protocol, remarks = make_protocol(sources, options)
    study = _with_cases(sources, protocol, remarks + on_raters, one_case=one_case)
    check_options(study)
    if metadata is None:
        return study
    if not study.is_cohort:
        raise InputError("A table of the cases describes folders of cases, and this is one case.")
    return read_metadata(metadata, study).added_to(study)


def refreshed(study: Study) -> Study:
    """With the cases and files that its folders hold now."""
    if not study.sources.are_in_place:
        raise InputError(
            f"The files of {listed(case.name for case in study.cases)} are not where they were, so nothing was scored"
            " again.",
            fix="The scores are as they were saved.",
        )
    if not study.sources.places:
        return study
    one_case = not study.is_cohort and not study.protocol.frames
    found = _with_cases(study.sources, study.protocol.under(binary=None, has_flat_frames=None), (), one_case=one_case)
    if (table := study.sources.metadata) and table.exists():
        return read_metadata(table, found).added_to(found)
    if study.sources.manifest and not table:
        return found
    # A table that is out of reach, such as an upload, still describes the cases that it did.
    earlier = {case.name: case.attributes for case in study.cases}
    return Metadata({case.name: {**earlier.get(case.name, {}), **case.attributes} for case in found.cases}).added_to(
        found
    )


def _resolved(given: Files) -> dict[str, Source]:
    return {key: files.as_path(one) if is_path(one) else one for key, one in given.items() if one is not None}


def read_cases(given: Any) -> tuple[str, ...]:
    """From a list of names, from text with commas, or from a table."""
    if not is_path(given):
        return tuple(map(str, () if given is None else given))
    if not str(given).lower().endswith((".txt", ".csv", ".tsv")):
        return tuple(case.strip() for case in str(given).split(",") if case.strip())
    with files.reading(path := files.as_path(given)):
        if cases := read_column(path, _CASE_HEADINGS):
            return tuple(cases)
    raise InputError(f"{path.name} names no case.", fix="Write one to a line.")


def _check_complete(sources: Sources) -> None:
    takes_fields = sources.task is REGISTRATION and learn2reg.is_description(sources.manifest)
    if sources.manifest and (sources.shared if takes_fields else sources.paths):
        raise InputError("A manifest names all the files, so no others can be given with it.")
    if sources.task is REGISTRATION and not sources.places:
        raise InputError(
            "There is nothing to judge.", "Give labels, landmarks or images for both sides, or a transform."
        )
    has_both_sides = "reference" in sources.shared and (any(sources.methods.values()) or raters_in(sources.shared))
    if sources.task is SEGMENTATION and not (has_both_sides or sources.manifest):
        raise InputError("There is no prediction to score, or no reference.", fix="Give both.")
    if is_path(sources.shared.get("image")):
        files.check_readable(sources.shared["image"])


def make_protocol(sources: Sources, options: dict[str, Any]) -> tuple[Protocol, tuple[str, ...]]:
    """With the names of a table or of nnU-Net's dataset.json, and a note if that was found."""
    if sources.task is REGISTRATION and sources.manifest and learn2reg.is_description(sources.manifest):
        stated = learn2reg.options_of(sources.manifest)
        options |= {name: value for name, value in stated.items() if options.get(name) is None}
    if is_path(options.get("aliases")):
        options["aliases"] = read_aliases(files.as_path(options["aliases"]))
    if Protocol(instances=options.get("instances")).instances and options.get("metrics") is None:
        options["metrics"] = OBJECT_METRICS
    if is_path(options.get("names")):
        table = options.pop("names")
        return with_names(Protocol(**options), table), ()
    labels = sources.shared.get("reference", sources.shared.get("fixed_labels"))
    if options.get("names") is None and is_path(labels) and (table := find_dataset(files.place_of(labels))):
        return with_names(Protocol(**options), table), ("Names, regions and the ignore label come from dataset.json.",)
    return Protocol(**options), ()


def _with_cases(sources: Sources, protocol: Protocol, remarks: tuple[str, ...], *, one_case: bool) -> Study:
    are_paths = not one_case and all(map(is_path, sources.paths))
    leader = leading_folder(sources, per_structure=protocol.per_structure) if are_paths else None
    is_registration = sources.task is REGISTRATION
    if sources.manifest:
        is_described = is_registration and learn2reg.is_description(sources.manifest)
        found = (learn2reg.read_description if is_described else read_manifest)(sources.manifest, sources)
    elif leader and is_registration and (named := learn2reg.by_names(sources)):
        found = named
    elif leader:
        found = pair_folders(_with_nnunet_images(sources), leader, per_structure=protocol.per_structure)
    elif sources.chosen:
        raise InputError("Cases can only be chosen from folders of cases, and this is one case.")
    else:
        first = sources.paths[0]
        name = files.stem(files.place_of(first)) if is_path(first) else "case"
        found = Found((CaseFiles(sources.shared, with_before(sources), name=name),), 1)
    cases, is_cohort = found.cases, bool(sources.manifest or leader)
    if is_registration:
        cases, on_stages = with_unfinished_runs(list(map(_with_outputs, cases)))
        remarks += on_stages
    else:
        cases = tuple(with_own_scan(case, look_around=not leader) for case in cases)
        protocol = with_time_axis(cases, protocol)
        cases, on_frames = by_frame(cases, protocol) if are_paths else (_at_one_frame(cases[0], protocol), ())
        remarks += on_frames + _on_one_array(cases[0], protocol)
    is_cohort = is_cohort or len(cases) > 1
    remarks += found.remarks
    study = Study(sources, cases, protocol, is_cohort, remarks, found.available, unused=immutabledict(found.unused))
    study = replace(study, questions=immutabledict(found.questions))
    study = study.with_raters_as_methods() if study.has_only_raters else study
    study = study.with_steps(study.methods) if protocol.postprocess else study
    return study.only_predicted() if sources.chosen == (PREDICTED,) else study


def _with_outputs(case: CaseFiles) -> CaseFiles:
    methods = {name: unpacked(given, with_warped="moving" not in case.shared) for name, given in case.methods.items()}
    return replace(case, methods=methods)


def _on_one_array(case: CaseFiles, protocol: Protocol) -> tuple[str, ...]:
    """One key serves both sides, which is easy to overlook where they are in one file."""
    reference = case.shared["reference"]
    return tuple(
        f"The array {protocol.key} is both the reference and the prediction of {method}."
        for method, given in case.methods.items()
        if protocol.key and is_path(reference) and is_path(given.get("prediction"))
        if reference == given["prediction"] and protocol.of_method(method).key == protocol.key
    )


def _at_one_frame(case: CaseFiles, protocol: Protocol) -> tuple[CaseFiles]:
    if not protocol.frames:
        return (case,)
    if protocol.frames == "all" or len(protocol.frames) > 1:
        raise InputError(
            "Several time points are several cases.", "Choose one, or score the files as a cohort.", [{"frames": 0}]
        )
    return (replace(case, frame=protocol.frames[0]),)


def _with_nnunet_images(sources: Sources) -> Sources:
    labels = sources.shared.get("reference")
    if labels and "image" not in sources.shared and re.fullmatch("labels(Tr|Ts)", labels.name):
        images = labels.with_name(labels.name.replace("labels", "images"))
        if images.is_dir():
            return replace(sources, shared={**sources.shared, "image": images})
    return sources


def check_options(study: Study) -> None:
    """Before any file is read."""
    protocol, known = study.protocol, study.task.options
    chosen_metrics(protocol)
    of_pairs = [key for key in protocol.metrics if key != "all" and find_metric(key).is_of_pair]
    if of_pairs and study.task is SEGMENTATION:
        raise InputError(f"{of_pairs[0]} scores a registration as a whole, not a structure.")
    if protocol.consensus and not study.raters:
        raise InputError("A consensus takes several raters.", "Give theirs.", [{"raters": None}])
    if study.task is REGISTRATION and protocol.frames:
        raise InputError("A registration has no time points.", fix="Give each frame as a pair of its own.")
    for method, options in protocol.by_method:
        if method not in (*study.originals, *study.questions):
            raise InputError(f"There is no method {method}.", fix=f"The methods are {listed(study.originals)}.")
        for name, _ in options:
            find_option(name, known)
        protocol.of_method(method)
