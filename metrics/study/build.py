"""Making a study. The library, the command and the Open page all come through here."""

from collections.abc import Mapping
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
from ..options.runs import method_of_run
from ..scores.catalog import find_metric
from .discovery import learn2reg
from .discovery.cases import find_cases
from .discovery.methods import expanded, with_absolute_paths
from .discovery.raters import with_raters
from .metadata import Metadata, read_metadata
from .roles import raters_in
from .study import PREDICTED, Files, Sources, Study
from .tasks import Task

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
    """Find the cases and check the options, without scoring anything.

    An input that is None was not given. With ``one_case``, a folder is never taken for a cohort.
    """
    known = task.options
    options = {find_option(name, known).name: value for name, value in options.items()}
    by_role = {role.name: shared.get(role.name) for role in task.shared_roles}
    raters = by_role.pop("raters", None)
    shared = _given_only(by_role)
    methods = {method: _given_only(given) for method, given in methods.items()}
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
    protocol, on_names = make_protocol(sources, options)
    study = _with_cases(sources, protocol, on_names + on_raters, one_case=one_case)
    check_options(study)
    if metadata is None:
        return study
    if not study.is_cohort:
        raise InputError("A table of the cases describes folders of cases, and this is one case.")
    return read_metadata(metadata, study).added_to(study)


def refreshed(study: Study) -> Study:
    """The study with the cases and files that its folders hold now."""
    if missing := study.sources.missing:
        raise InputError(
            f"Nothing was scored again, since this is not where it was: {listed(place.name for place in missing)}.",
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
    attributes = {case.name: {**earlier.get(case.name, {}), **case.attributes} for case in found.cases}
    return Metadata(attributes).added_to(found)


def _given_only(inputs: Files) -> dict[str, Source]:
    return with_absolute_paths({key: source for key, source in inputs.items() if source is not None})


def read_cases(given: Source) -> tuple[str, ...]:
    """The names of the chosen cases: from a list, from text with commas, or from a table."""
    if given is None:
        return ()
    if not is_path(given):
        return tuple(map(str, given))
    if not str(given).lower().endswith((".txt", ".csv", ".tsv")):
        return tuple(case.strip() for case in str(given).split(",") if case.strip())
    path = files.as_path(given)
    with files.reading(path):
        cases = read_column(path, _CASE_HEADINGS)
    if not cases:
        raise InputError(f"{path.name} names no case.", fix="Write one to a line.")
    return tuple(cases)


def _check_complete(sources: Sources) -> None:
    """Refuse inputs that leave nothing to score, or that a manifest would overrule."""
    if sources.manifest:
        overruled = sources.paths
        if learn2reg.description_of(sources):  # It names the scans and the labels, but not the methods' fields.
            overruled = list(sources.shared.values())
        if overruled:
            raise InputError("A manifest names all the files, so no others can be given with it.")
    elif sources.task.needs_reference:
        has_other_side = any(sources.methods.values()) or raters_in(sources.shared)
        if sources.task.reference_role not in sources.shared or not has_other_side:
            raise InputError("There is no prediction to score, or no reference.", fix="Give both.")
    elif not sources.paths:
        raise InputError(
            "There is nothing to judge.", "Give labels, landmarks or images for both sides, or a transform."
        )
    if is_path(sources.shared.get("image")):
        files.check_readable(sources.shared["image"])


def make_protocol(sources: Sources, options: dict[str, Any]) -> tuple[Protocol, tuple[str, ...]]:
    """The protocol, with the tables that its options point to read in, and a note if a dataset.json was found."""
    if description := learn2reg.description_of(sources):
        stated = learn2reg.options_of(description)
        options |= {name: value for name, value in stated.items() if options.get(name) is None}
    if is_path(options.get("aliases")):
        options["aliases"] = read_aliases(files.as_path(options["aliases"]))
    if Protocol(instances=options.get("instances")).instances and options.get("metrics") is None:
        options["metrics"] = OBJECT_METRICS
    if is_path(options.get("names")):
        table = options.pop("names")
        return with_names(Protocol(**options), table), ()
    labels: Source = sources.shared.get(sources.task.reference_role)
    if options.get("names") is None and is_path(labels) and (table := find_dataset(files.place_of(labels))):
        return with_names(Protocol(**options), table), ("Names, regions and the ignore label come from dataset.json.",)
    return Protocol(**options), ()


def _with_cases(sources: Sources, protocol: Protocol, remarks: tuple[str, ...], *, one_case: bool) -> Study:
    """The study of the cases that the sources hold, with the methods that its raters and its protocol imply."""
    found, protocol = find_cases(sources, protocol, one_case=one_case)
    study = Study(
        sources,
        found.cases,
        protocol,
        is_cohort=found.is_cohort,
        remarks=remarks + found.remarks,
        available=found.available,
        unused=immutabledict(found.unused),
        questions=immutabledict(found.questions),
    )
    if study.has_only_raters:
        study = study.with_raters_as_methods()
    if protocol.postprocess:
        study = study.with_steps(study.methods)
    if sources.chosen == (PREDICTED,):
        study = study.only_predicted()
    return study


def check_options(study: Study) -> None:
    """Refuse options that this study cannot obey, before time is spent on reading its files."""
    protocol = study.protocol
    known = study.task.options
    chosen_metrics(protocol)
    of_pairs = [key for key in protocol.metrics if key != "all" and find_metric(key).is_of_pair]
    if of_pairs and not study.task.has_pair_metrics:
        raise InputError(f"{of_pairs[0]} scores a registration as a whole, not a structure.")
    if protocol.consensus and not study.raters:
        raise InputError("A consensus takes several raters.", "Give theirs.", [{"raters": None}])
    if protocol.frames and not study.task.has_frames:
        raise InputError("A registration has no time points.", fix="Give each frame as a pair of its own.")
    runs = (*study.originals, *study.questions)
    for method, options in protocol.by_method:
        if method not in (*runs, *map(method_of_run, runs)):
            raise InputError(f"There is no method {method}.", fix=f"The methods are {listed(study.originals)}.")
        for name, _ in options:
            find_option(name, known)
        protocol.of_method(method)
