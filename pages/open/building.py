"""From a draft to the study that it describes."""

from collections.abc import Mapping, Sequence
from typing import Any

from segsight.errors import InputError
from segsight.io import files
from segsight.io.tables.aliases import read_aliases
from segsight.options import Protocol
from segsight.study.aliases import accepted
from segsight.study.build import make_study
from segsight.study.discovery import methods
from segsight.study.discovery.pairing import holds_cases
from segsight.study.study import Study
from segsight.study.tasks import Task

from . import drops
from .controls import finished
from .drafts import MANIFEST, RATERS, Draft

Chosen = Mapping[str, Any]  # Options by name, as the library takes them.


def settings(task: Task, draft: Draft) -> dict[str, Any]:
    """The options that are set with a control, and are complete."""
    values = {option.name: draft[option.name].value for option in task.options}
    return finished({name: value for name, value in values.items() if value is not None})


def chosen_options(task: Task, draft: Draft) -> Chosen:
    """With those that name a table. A file replaces the names that the form holds, and adds to its aliases."""
    chosen = settings(task, draft)
    for option in task.options:
        if not (option.is_file and (paths := draft.paths(option.name))):
            continue
        table = drops.single(paths[0])
        if option.name == "aliases" and "aliases" in chosen:
            chosen["aliases"] = _with_spellings(table, chosen["aliases"])
        else:
            chosen[option.name] = table
    return chosen


def _with_spellings(table: str, held: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    of_the_file = Protocol(aliases=read_aliases(files.as_path(table)))
    rows = [(name, spelling) for name, spellings in held.items() for spelling in spellings]
    alone: dict[str, list[str]] = {name: [] for name, spellings in held.items() if not spellings}
    return alone | {name: list(dict.fromkeys(spellings)) for name, spellings in accepted(of_the_file, rows).items()}


def study_of(task: Task, draft: Draft, chosen: Chosen) -> Study:
    names = [MANIFEST, *(role.name for role in task.shared_roles if role.name != RATERS)]
    shared = {name: drops.single(draft.paths(name)[0]) for name in names if draft.paths(name)}
    # Beside one case, each dropped file is a method. Beside folders, each drop is a folder too.
    as_folders = bool(chosen.get("per_structure")) or _has_cases(shared)
    results = {role.name: _each_one(draft, role.name, as_folders=as_folders) for role in task.method_roles}
    raters = methods.raters_from_text(_each_one(draft, RATERS, as_folders=as_folders))
    manifest = shared.pop(MANIFEST, None)
    return make_study(task, {**shared, RATERS: raters}, methods.from_text(results), chosen, manifest=manifest)


def _has_cases(shared: Mapping[str, str]) -> bool:
    """A folder of scans says nothing, as it may also serve one case."""
    if MANIFEST in shared:
        return True
    paths = [files.as_path(path) for name, path in shared.items() if name != "image"]
    return any(holds_cases(path, per_structure=False) for path in paths if files.place_of(path).exists())


def _each_one(draft: Draft, name: str, *, as_folders: bool) -> list[str]:
    """A path for each method, or for each rater."""
    if not as_folders:
        return [file for path in draft.paths(name) for file in drops.members(path)]
    for drop in draft[name].drops:
        if drop.repeated:
            raise InputError(
                f"Several files of one drop are called {drop.repeated}.", "Drop each folder's files by themselves."
            )
    return draft.paths(name)
