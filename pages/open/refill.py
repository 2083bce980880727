"""From a study back to a draft, so that it can be opened again with another option or a further method."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from segsight.options import OPTIONS, Option, Protocol
from segsight.study.discovery import methods
from segsight.study.roles import find_role, raters_in
from segsight.study.study import Files, Sources
from segsight.study.tasks import Task

from ..state import uploads
from ..state.studies import OpenStudy
from . import drafts
from .controls import taken
from .drafts import MANIFEST, RATERS, RESULTS, Drop, Entered


def can_refill(opened: OpenStudy) -> bool:
    """An evaluator's results name no files, and uploads may be gone."""
    places = opened.study.sources.places
    return bool(places) and all(path.exists() for path in places if uploads.is_upload(path))


def refill(opened: OpenStudy) -> None:
    """With the options that were last set on its pages."""
    sources = opened.study.sources
    changes = dict(opened.entry.changes)
    cases = changes.pop("cases", None) or sources.chosen
    entries = _shared_entries(sources) | _method_entries(sources)
    entries |= _option_entries(sources.task, opened.study.protocol.under(**changes))
    if cases:
        entries["cases"] = Entered(value=taken(OPTIONS["cases"], cases))
    if opened.entry.results:
        entries[RESULTS] = Entered(typed=str(opened.entry.results))
    draft = drafts.start_again(sources.task.name, entries)
    draft.metadata = opened.entry.metadata


def _entered(paths: Sequence[Path], typed: str) -> Entered:
    """Uploads come back as the drops that they were."""
    folders = dict.fromkeys(filter(None, map(uploads.folder_of, paths)))
    if folders:
        return Entered(drops=tuple(map(Drop, folders)))
    return Entered(typed=typed)


def _shared_entries(sources: Sources) -> dict[str, Entered]:
    paths = {role.name: sources.shared.get(role.name) for role in sources.task.shared_roles}
    paths[MANIFEST] = sources.manifest
    if sources.metadata and sources.metadata.exists():  # A dropped table does not last.
        paths["metadata"] = sources.metadata
    entries = {name: _entered([path], str(path)) for name, path in paths.items() if path}
    if raters := raters_in(sources.shared):
        as_methods = {name: {"prediction": path} for name, path in raters.items()}
        entries[RATERS] = _entered(list(raters.values()), _typed(as_methods)["prediction"])
    return entries


def _method_entries(sources: Sources) -> dict[str, Entered]:
    entries = {}
    for role, typed in _typed(sources.methods).items():
        paths = [path for given in sources.methods.values() for path in _by_role(given).get(role, ())]
        entries[role] = _entered(paths, typed)
    return entries


def _by_role(given: Files) -> dict[str, list[Path]]:
    """One method's files. Only a chain of transforms has several for one role."""
    paths: dict[str, list[Path]] = {}
    for key, path in given.items():
        paths.setdefault(find_role(key).name, []).append(path)
    return paths


def _typed(by_method: Mapping[str, Files]) -> dict[str, str]:
    """By role, the text that gives these methods. It names them only if their paths alone would not."""
    bare: dict[str, list[str]] = {}
    named: dict[str, list[str]] = {}
    for method, given in by_method.items():
        for role, steps in _by_role(given).items():
            chain = "+".join(map(str, steps))
            bare.setdefault(role, []).append(chain)
            named.setdefault(role, []).append(f"{method}={chain}")
    texts = bare if methods.from_text(bare) == by_method else named
    return {role: "; ".join(parts) for role, parts in texts.items()}


def _option_entries(task: Task, protocol: Protocol) -> dict[str, Entered]:
    made = vars(protocol)
    usual = vars(Protocol())
    changed = {name for name in made if made[name] != usual[name]}
    if protocol.tolerances:
        changed.add("tolerance")
    return {one.name: Entered(value=_form_value(one, protocol)) for one in task.options if one.name in changed}


def _form_value(option: Option, protocol: Protocol) -> object:
    """A protocol has what its tables held and not their paths, so the form holds the same."""
    value = getattr(protocol, option.name)
    if option.is_file:
        return dict(value)
    if option.name == "tolerance":
        value = {"default": value, **dict(protocol.tolerances)}
    if option.name == "by_method":
        value = {method: dict(options) for method, options in value}
    return taken(option, value)
