"""Pairing a study's folders and patterns into cases, alike for every task."""

from collections.abc import Mapping
from pathlib import Path

from ...errors import joined
from ..roles import find_role
from ..study import CaseFiles, Files, Sources
from .conflicts import Matches
from .found import Found, with_before
from .leading import Given, holds_cases
from .listing import Item
from .outputs import unpacked
from .scans import scans_by_reference, takes_scans
from .search import Search
from .settling import NUMBERED_FOLDER

Folders = dict[Given, Matches]  # Each input that holds cases, with its items by case.


def pair_folders(sources: Sources, leader: Given, *, per_structure: bool) -> Found:
    """Each case of the leading folder with its other files. A method that cannot be paired is set aside.

    In a registration, a single file such as an atlas serves every case.
    """
    search = Search(sources, leader, per_structure=per_structure)
    folders = {leader: search.cases}
    folders |= _follow(search, sources.shared, folders)
    if search.problems:  # They concern every method, whose own problems may show the cause.
        for given in sources.methods.values():
            folders |= _follow(search, given, folders)
        raise search.ask()
    questions = _add_methods(search, folders)
    shared = dict(sources.shared)
    if takes_scans(sources.task):
        shared["image"] = _add_scans(search, folders)

    methods = {method: given for method, given in with_before(sources).items() if method not in questions}
    cases = []
    for case, name in search.chosen.items():
        by_method = {method: _items_of(case, given, folders) for method, given in methods.items()}
        cases.append(_case_files(name, _items_of(case, shared, folders), by_method))
    remarks = tuple(dict.fromkeys(search.remarks))
    return Found(tuple(cases), len(search.names), remarks, _unused(search, folders, cases), questions)


def _follow(search: Search, inputs: Files, known: Folders) -> Folders:
    """Match those of the inputs that hold cases, and are not ``known`` already."""
    found = {}
    for key, path in inputs.items():
        given = Given(key, path)
        has_cases = search.sources.task.needs_reference or holds_cases(path, per_structure=search.per_structure)
        if has_cases and given not in known:
            found[given] = search.follow(given)
    return found


def _add_methods(search: Search, folders: Folders) -> dict[str, str]:
    """Add each method's folders, and return a question for each method whose folders have problems."""
    methods = search.sources.methods
    questions: dict[str, str] = {}
    for method, given in methods.items():
        earlier_remarks = list(search.remarks)
        own = _follow(search, given, folders)
        if search.problems:
            questions[method] = search.ask().message
            search.remarks = earlier_remarks
        else:
            folders.update(own)
    if questions and len(questions) == len(methods):
        raise joined(questions)
    return questions


def _add_scans(search: Search, folders: Folders) -> Path:
    """Add the scans, and return where they lie: among the references, unless a folder of them was given."""
    images = search.sources.shared.get("image")
    given = Given("image", images or search.leader.source)
    if given not in folders:
        folders[given] = search.match(search.scans_beside_labels, of_scans=True).matches
    folders[given] |= scans_by_reference(search.first_items, images, search.leader)
    return given.path


def _items_of(case: str, inputs: Files, folders: Folders) -> dict[str, Item]:
    """One case's item for each input. It has none at all if it lacks one that is needed."""
    items = {}
    for key, path in inputs.items():
        matches = folders.get(Given(key, path))
        if matches is None:  # One file serves every case.
            items[key] = Item(path, ())
        elif case in matches:
            items[key] = matches[case][0]
        elif not find_role(key).is_optional:
            return {}
    return items


def _unused(search: Search, folders: Folders, cases: list[CaseFiles]) -> dict[Path, str]:
    """The reason for each file that is in none of the cases."""
    reasons = dict(search.unused)
    for matches in folders.values():
        for case, items in matches.items():
            reason = "a further scan of its case" if case in search.chosen else "of a case that was not chosen"
            reasons |= {item.path: reason for item in items}
    for files in cases:
        for path in files.paths:
            reasons.pop(path, None)
    return dict(sorted(reasons.items()))


def _case_files(name: str, shared: Mapping[str, Item], methods: Mapping[str, Mapping[str, Item]]) -> CaseFiles:
    def paths(items: Mapping[str, Item]) -> Files:
        given = {key: item.output or item.path for key, item in items.items()}
        return unpacked(given, with_warped="moving" not in shared)

    by_method = {method: paths(items) for method, items in methods.items()}
    return CaseFiles(paths(shared), by_method, name=name, attributes=_attributes(name, shared, methods))


def _attributes(case: str, shared: Mapping[str, Item], methods: Mapping[str, Mapping[str, Item]]) -> dict[str, str]:
    """What a case's paths say of it. Where two methods disagree, as on the fold, the later one's is named after it."""
    attributes: dict[str, str] = {}
    for method, items in [("", shared), *methods.items()]:
        for key, item in items.items():
            if find_role(key).is_optional:
                continue
            for attribute, value in _attributes_of(item, case).items():
                if attributes.setdefault(attribute, value) != value:
                    attributes[f"{method or key} {attribute}"] = value
    return attributes


def _attributes_of(item: Item, case: str) -> dict[str, str]:
    """A pattern's other fields, or the numbered folders that the item lies in, such as fold_2."""
    if item.fields:
        return {name: text for name, text in item.fields.items() if name != "case"}
    folders = [folder for folder in item.folders if folder.casefold() not in case.casefold()]
    return {found["word"]: found["number"] for found in map(NUMBERED_FOLDER.fullmatch, folders) if found}
