"""Finding each case's files in folders and by patterns, alike for every task."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...errors import InputError, Message, Question, counted, joined, listed
from ...io import files, patterns
from ..roles import Content, Role, find_role
from ..study import CaseFiles, Files, Sources
from ..tasks import SEGMENTATION
from . import conflicts, leftovers, names
from .found import Found, choose, with_before
from .listing import Item, Listing, fitting, list_source
from .matching import Paired, Partners, attributes_of, pair, settling_patterns
from .outputs import only_output, unpacked
from .scans import scans_by_reference
from .sorting import Sorted, sort_items

Given = tuple[str, Path]
_MOST_NAMED = 50
_EXAMPLES = 3
_IMAGE_ENDING = re.compile(r"[_\-. ](img|image|imaging|\d{4})$", re.IGNORECASE)
_NO_CASE = "named like no case"


def holds_cases(path: Path, *, per_structure: bool) -> bool:
    """Whether a path is a cohort's folder or pattern, and not one case as DICOM or as a file for each structure."""
    with files.reading(path):
        if patterns.is_pattern(path):
            return "case" in patterns.fields_of(path)
        if not path.is_dir():
            return False
        members = files.data_files(path)
        if files.is_dicom_folder(path):
            from ...io.formats.dicom_index import entry

            return sum(entry(member).is_segmentation for member in members) > 1
        return not (per_structure and members)


def leading_folder(sources: Sources, *, per_structure: bool) -> Given | None:
    """The role and the folder whose files say which cases there are. One case has none."""
    given = _given(sources)
    leaders = given[:1] if sources.task is SEGMENTATION else [one for one in given if not _is_one_run(*one)]
    return next(((key, path) for key, path in leaders if holds_cases(path, per_structure=per_structure)), None)


def _is_one_run(key: str, path: Path) -> bool:
    return find_role(key).content is Content.TRANSFORM and only_output(path) is not None


def _given(sources: Sources) -> list[Given]:
    return [*sources.shared.items(), *(entry for given in sources.methods.values() for entry in given.items())]


@dataclass
class _Search:
    """One search through a study's folders. ``cases`` has the leading folder's items by case, without letter case."""

    sources: Sources
    per_structure: bool
    names: dict[str, str] = field(default_factory=dict)
    cases: Partners = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    patterns: list[Path] = field(default_factory=list)
    fix: str = ""
    remarks: list[str] = field(default_factory=list)
    unused: dict[Path, str] = field(default_factory=dict)

    def look_into(self, key: str, source: Path, *, is_shared: bool = False) -> tuple[Listing, Sorted]:
        content = find_role(key).content
        if patterns.is_pattern(source) and "case" not in patterns.fields_of(source):
            raise InputError(f"The pattern {source} has no {{case}}, but the reference is a cohort.")
        listing = list_source(source, content, per_structure=self.per_structure, without=set(self.sources.paths))
        found = sort_items(listing, content, is_shared=is_shared)
        self.unused = (
            listing.passed_over
            | {item.path: "a scan that no case needs" for item in found.scans}
            | found.others
            | self.unused
        )
        return listing, found

    def lead(self, key: str, source: Path) -> tuple[Listing, Sorted]:
        is_shared = any(given.get("prediction") == source for given in self.sources.methods.values())
        listing, found = self.look_into(key, source, is_shared=is_shared)
        if listing.is_pattern:  # As {case}.png takes in {case}_pred.png.
            others = [path for path in self.sources.paths if path != source and patterns.is_pattern(path)]
            theirs = {path for other in others for path, _ in fitting(other)}
            found = replace(found, wanted=[item for item in found.wanted if item.path not in theirs] or found.wanted)
        if find_role(key).content is Content.TRANSFORM:
            leftovers.check_not_one_chain(listing, found.wanted)
        is_image = find_role(key).content is Content.IMAGE
        for name, item in zip(names.case_names(found.wanted, self.sources.task), found.wanted, strict=True):
            name = (_IMAGE_ENDING.sub("", name) or name) if is_image and not item.fields else name
            self.names.setdefault(name.casefold(), name)
            self.cases.setdefault(name.casefold(), []).append(item)
        self.names = dict(sorted(self.names.items()))
        self.chosen = choose(self.names, self.sources, listing.name)
        self.check(listing, find_role(key), self.cases)
        repeated = Counter(item.parts[-1] for item in found.wanted if item.is_nested)
        are_numbered = all(re.search(r"\d", name) for name in repeated)
        if len(repeated) > 1 and min(repeated.values()) > 1 and not (self.per_structure or are_numbered):
            text = f"The folders in {listing.name} hold files of the same names. If those are structures, say so."
            self.remarks.append(Message(text, {"per_structure": True}))
        return listing, found

    def leave_out_the_atlas(self, key: str) -> None:
        """One file that serves every pair may lie among the other side's."""
        side, _, kind = key.partition("_")
        other = "_".join(filter(None, [{"fixed": "moving", "moving": "fixed"}.get(side), kind]))
        for case in [case for case in self.chosen if self.cases[case][0].path == self.sources.shared.get(other)]:
            if len(self.chosen) > 1:
                self.chosen.remove(case)
                self.remarks.append(
                    f"{self.names[case]} is the other side of every pair, and is not paired with itself."
                )

    @property
    def first_items(self) -> dict[str, Item]:
        return {case: items[0] for case, items in self.cases.items()}

    def follow(self, key: str, source: Path, leader: Listing) -> Partners:
        role = find_role(key)
        listing, found = self.look_into(key, source)
        items = found.wanted
        if role.content is Content.PREDICTION:
            items = self._apart_from_the_references(listing, leader, items)
            items += self._scores_among(found.scans, items)
        elif role.content is Content.IMAGE:
            labels = {item.path for partners in self.cases.values() for item in partners}
            items = [item for item in items if item.path not in labels] or items
        paired = pair(self.first_items, items, self.sources.task, of_scans=role.content is Content.IMAGE)
        self._remark_on(listing, paired, is_scan=role.content is Content.IMAGE)
        claimed = {item for partners in paired.partners.values() for item in partners}
        left = [item for item in items if item not in claimed]
        self.unused |= {item.path: _NO_CASE for item in left}
        is_of_labels = role.content in (Content.PREDICTION, Content.LABELS) or role.of_method
        if is_of_labels and left and not listing.is_pattern:
            alone = [self.names[case] for case in self.cases if case not in paired.partners]
            cases = list(self.first_items.values())
            if question := leftovers.question_on(leader, cases, listing, items, paired, alone):
                self.problems.append(question.problem)
                self.fix = question.fix
                return paired.partners
        if (role.of_method or role.name == "raters") and left and paired.partners:
            extra = listed(
                (names.without_ending("/".join(item.parts), self.sources.task) for item in left), _MOST_NAMED
            )
            kind = "predictions" if role.of_method else "labels"
            self.remarks.append(f"{listing.name} has {kind} with no reference, which are not scored: {extra}.")
        self.check(listing, role, paired.partners, items)
        return paired.partners

    def _scores_among(self, scans: list[Item], predictions: list[Item]) -> list[Item]:
        """Scores look like scans. A scan lies beside its case's prediction, and these are their cases' only files."""
        if not scans:
            return []
        predicted = pair(self.first_items, predictions, self.sources.task).partners
        scanned = pair(self.first_items, scans, self.sources.task, of_scans=True).partners
        are_named_as_scans = all(item.dicom or names.ends_like_a_scan(item) for item in scans)
        return scans if scanned and scanned.keys().isdisjoint(predicted) and not are_named_as_scans else []

    def _remark_on(self, listing: Listing, paired: Paired, *, is_scan: bool) -> None:
        pairs = ((self.cases[case][0].parts, items[0].parts) for case, items in paired.partners.items())
        for ours, theirs in pairs:
            if paired.loose or (not is_scan and conflicts.clashes(ours, theirs)):
                how = "by the part of their names that tells them apart" if paired.loose else "though numbers differ"
                example = f"{'/'.join(theirs)} with {'/'.join(ours)}"
                self.remarks.append(f"The files of {listing.name} are paired {how}, as {example}.")
                return

    def _apart_from_the_references(self, listing: Listing, leader: Listing, items: list[Item]) -> list[Item]:
        """A folder is compared with itself only if it plainly holds one file for each case."""
        references = {item.path for partners in self.cases.values() for item in partners}
        if others := [item for item in items if item.path not in references]:
            return others
        folders = Counter(
            item.parts[0] if item.is_nested else item.dicom and item.dicom.frame_of_reference for item in items
        )
        is_crowded = any(count > 1 for folder, count in folders.items() if folder)
        if items and listing.source != leader.source:
            self.problems.append(f"{listing.name} holds no label map but the references themselves.")
        elif not listing.is_pattern and (is_crowded or len(names.kinds(items)) > 1):
            self.problems.append(
                f"Nothing says which files of {listing.name} are the references and which the predictions."
            )
            self.patterns += settling_patterns(listing, ((item, None) for item in items))
        return items

    def check(self, listing: Listing, role: Role, partners: Partners, items: Iterable[Item] = ()) -> None:
        if role.is_optional and role.content is Content.IMAGE:
            return
        crowded = [
            case for case in self.chosen if len(partners.get(case, ())) > 1 and role.content is not Content.IMAGE
        ]
        if crowded:
            first = partners[crowded[0]]
            paths = listed(item.path.relative_to(listing.root) for item in first)
            problem = f"Case {self.names[crowded[0]]} has {len(first)} candidates in {listing.name}: {paths}."
            if others := [self.names[case] for case in crowded[1:]]:
                problem += f" There are several for {counted(len(others), 'more case')}: {listed(others, _EXAMPLES)}."
            self.problems.append(problem)
        self.patterns += settling_patterns(
            listing, ((item, self.names[case]) for case in crowded for item in partners[case])
        )
        missing = [self.names[case] for case in self.chosen if case not in partners]
        if len(missing) == len(self.chosen):
            theirs = listed(("/".join(item.parts) for item in items), 3) or "nothing"
            self.problems.append(
                f"No file in {listing.name} is named like a case: it has {theirs}, against {listed(missing, 3)}."
            )
        elif missing and not role.is_optional and (crowded or not role.of_method):
            lacking = "prediction" if role.of_method else "file"
            self.problems.append(f"{listing.name} has no {lacking} for {listed(missing, _MOST_NAMED)}.")

    def ask(self, leader: Listing) -> Question:
        """About the problems so far, which are then cleared."""
        question = Question("\n".join(self.problems), self.fix) if self.fix else self._with_patterns(leader)
        self.problems, self.patterns, self.fix = [], [], ""
        return question

    def _with_patterns(self, leader: Listing) -> Question:
        nested = [item for item in self.first_items.values() if item.is_nested]
        if not self.patterns and len({item.parts[0] for item in nested}) < len(nested):
            self.patterns = settling_patterns(leader, ((item, None) for item in nested))
        offered = "".join(f"  {pattern}\n" for pattern in dict.fromkeys(self.patterns))
        settled = (
            f"One of these patterns, in place of its folder, would say which files are meant:\n{offered}"
            if offered
            else ""
        )
        remedies = [remedy for remark in self.remarks if isinstance(remark, Message) for remedy in remark.remedies]
        return Question(
            "\n".join([*self.problems, *(getattr(remark, "text", remark) for remark in self.remarks), settled]),
            "Keep one file for each case, give a pattern with {case} or a manifest, or choose cases.",
            remedies if offered else [*remedies, {"cases": None}],
        )


def pair_folders(sources: Sources, leader: Given, *, per_structure: bool) -> Found:
    """Each case of the leading folder with its other files. A method that cannot be paired is set aside.

    In a registration, a single file such as an atlas serves every case.
    """
    search = _Search(sources, per_structure)
    listing, found = search.lead(*leader)
    search.leave_out_the_atlas(leader[0])
    folders = {leader: search.cases}

    def follow(given: Files) -> None:
        for key, path in given.items():
            is_folder = sources.task is SEGMENTATION or holds_cases(path, per_structure=per_structure)
            if is_folder and (key, path) not in folders:
                folders[key, path] = search.follow(key, path, listing)

    follow(sources.shared)
    if search.problems:  # They concern every method, whose own problems may show the cause.
        for given in sources.methods.values():
            follow(given)
        raise search.ask(listing)
    questions = {}
    for method, given in sources.methods.items():
        known, remarks = set(folders), len(search.remarks)
        follow(given)
        if search.problems:
            questions[method] = search.ask(listing).message
            folders = {place: partners for place, partners in folders.items() if place in known}
            del search.remarks[remarks:]
    if questions and len(questions) == len(sources.methods):
        raise joined(questions)
    shared = dict(sources.shared)
    if sources.task is SEGMENTATION:
        place = shared.setdefault("image", listing.source)
        if ("image", place) not in folders:
            folders["image", place] = pair(search.first_items, found.scans, sources.task, of_scans=True).partners
        folders["image", place] |= scans_by_reference(search.first_items, sources.shared.get("image"), listing)

    def items_of(given: Files, case: str) -> dict[str, Item]:
        items = {}
        for key, path in given.items():
            if (key, path) not in folders:
                items[key] = Item(path, ())
            elif case in folders[key, path]:
                items[key] = folders[key, path][case][0]
            elif not find_role(key).is_optional:
                return {}
        return items

    methods = {method: given for method, given in with_before(sources).items() if method not in questions}
    cases = tuple(
        _case(
            search.names[case],
            items_of(shared, case),
            {method: items_of(given, case) for method, given in methods.items()},
        )
        for case in search.chosen
    )
    unused = search.unused | _not_chosen(folders, set(search.chosen))
    for case in cases:
        for path in case.paths:
            unused.pop(path, None)
    return Found(
        cases, len(search.names), tuple(dict.fromkeys(search.remarks)), dict(sorted(unused.items())), questions
    )


def _not_chosen(folders: Mapping[Given, Partners], chosen: set[str]) -> dict[Path, str]:
    """For the files that belong to a case. Those that it uses are taken out afterwards."""
    return {
        item.path: "a further scan of its case" if case in chosen else "of a case that was not chosen"
        for partners in folders.values()
        for case, items in partners.items()
        for item in items
    }


def _case(name: str, shared: Mapping[str, Item], methods: Mapping[str, Mapping[str, Item]]) -> CaseFiles:
    """Where two methods disagree on an attribute, such as the fold, the later one's is named after it."""
    attributes: dict[str, str] = {}
    for method, items in [("", shared), *methods.items()]:
        for role, item in items.items():
            for attribute, value in attributes_of(item, name).items() if not find_role(role).is_optional else ():
                if attributes.setdefault(attribute, value) != value:
                    attributes[f"{method or role} {attribute}"] = value

    def paths(items: Mapping[str, Item]) -> Files:
        given = {role: item.output or item.path for role, item in items.items()}
        return unpacked(given, with_warped="moving" not in shared)

    return CaseFiles(
        paths(shared), {method: paths(items) for method, items in methods.items()}, name=name, attributes=attributes
    )
