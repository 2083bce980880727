"""One search through a study's folders: the leading one gives the cases, and each other is matched to those."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, Message, Question, listed
from ...io import patterns
from ..roles import Content, Role, find_role
from ..study import Sources
from . import conflicts, leftovers, names
from .conflicts import Matches, matched_items
from .found import choose
from .leading import Given
from .listing import Item, Listing, fitting, list_source
from .matching import Matching, match_items
from .problems import MOST_NAMED, Problems
from .settling import settling_patterns
from .sorting import Sorted, sort_items

_IMAGE_ENDING = re.compile(r"[_\-. ](img|image|imaging|\d{4})$", re.IGNORECASE)
_OTHER_SIDE = {"fixed": "moving", "moving": "fixed"}


class Search:
    """Making one lists the leading folder, and `follow` then matches each other folder to its cases.

    A case's key is its name in lower case. By key, ``cases`` has the leading folder's items, ``names`` all the names
    and ``chosen`` the names of the cases to score. ``unused`` has the reason for each file that no case needs.
    """

    def __init__(self, sources: Sources, leader: Given, *, per_structure: bool) -> None:
        self.sources = sources
        self.per_structure = per_structure
        self.problems = Problems()
        self.remarks: list[str] = []
        self.unused: dict[Path, str] = {}
        self.cases: Matches = {}
        self.names: dict[str, str] = {}

        role = find_role(leader.key)
        self.leader, found = self._look_into_leader(leader)
        self.scans_beside_labels = found.scans
        if role.content is Content.TRANSFORM:
            leftovers.check_not_one_chain(self.leader, found.wanted)
        self._name_cases(found.wanted, role)
        self.chosen = {case: self.names[case] for case in choose(self.names, sources, self.leader.name)}
        self.problems.check(self.leader, role, self.cases, self.chosen)
        self._remark_on_repeated_names(found.wanted)
        self._leave_out_the_atlas(leader.key)

    @property
    def first_items(self) -> dict[str, Item]:
        """By key, the item that stands for each case."""
        return {case: items[0] for case, items in self.cases.items()}

    @property
    def _leading_paths(self) -> set[Path]:
        return {item.path for item in matched_items(self.cases)}

    def match(self, items: list[Item], *, of_scans: bool = False) -> Matching:
        return match_items(self.first_items, items, self.sources.task, of_scans=of_scans)

    def follow(self, given: Given) -> Matches:
        """Match another folder's items to the cases, and note what is wrong or odd about that."""
        role = find_role(given.key)
        is_scan = role.content is Content.IMAGE
        listing, found = self._look_into(given)
        items = self._candidates(listing, found, role)
        matching = self.match(items, of_scans=is_scan)
        self._remark_on_uncertain_matches(listing, matching, is_scan=is_scan)
        left_over = matching.unmatched(items)
        self.unused |= {item.path: "named like no case" for item in left_over}
        if left_over:
            if question := self._question_on_leftovers(listing, role, items, matching):
                self.problems.add(question.problem)
                self.problems.fix = question.fix
                return matching.matches
            if matching.matches:
                self._remark_on_leftovers(listing, role, left_over)
        self.problems.check(listing, role, matching.matches, self.chosen, items)
        return matching.matches

    def ask(self) -> Question:
        """The question about the problems so far, which are then forgotten."""
        question = self.problems.question(self.leader, self.first_items.values(), self.remarks)
        self.problems = Problems()
        return question

    def _look_into(self, given: Given, *, is_shared: bool = False) -> tuple[Listing, Sorted]:
        content = find_role(given.key).content
        if patterns.is_pattern(given.path) and "case" not in patterns.fields_of(given.path):
            raise InputError(f"The pattern {given.path} has no {{case}}, but the reference is a cohort.")
        listing = list_source(given.path, content, per_structure=self.per_structure, without=set(self.sources.paths))
        found = sort_items(listing, content, is_shared=is_shared)
        scans = {item.path: "a scan that no case needs" for item in found.scans}
        self.unused = listing.passed_over | scans | found.others | self.unused
        return listing, found

    def _look_into_leader(self, leader: Given) -> tuple[Listing, Sorted]:
        """A leading pattern leaves the other patterns their files, as {case}.png would take in {case}_pred.png."""
        is_shared = any(given.get("prediction") == leader.path for given in self.sources.methods.values())
        listing, found = self._look_into(leader, is_shared=is_shared)
        if not listing.is_pattern:
            return listing, found
        other_patterns = [path for path in self.sources.paths if path != leader.path and patterns.is_pattern(path)]
        taken = {path for pattern in other_patterns for path, _ in fitting(pattern)}
        own = [item for item in found.wanted if item.path not in taken]
        return listing, replace(found, wanted=own or found.wanted)

    def _name_cases(self, items: list[Item], role: Role) -> None:
        for name, item in zip(names.case_names(items, self.sources.task), items, strict=True):
            if role.content is Content.IMAGE and not item.fields:
                name = _IMAGE_ENDING.sub("", name) or name
            self.names.setdefault(name.casefold(), name)
            self.cases.setdefault(name.casefold(), []).append(item)
        self.names = dict(sorted(self.names.items()))

    def _remark_on_repeated_names(self, items: list[Item]) -> None:
        """Folders that each hold liver and spleen are probably cases with a file for each structure."""
        counts = Counter(item.name for item in items if item.is_nested)
        are_repeated = len(counts) > 1 and min(counts.values()) > 1
        are_numbered = all(re.search(r"\d", name) for name in counts)
        if are_repeated and not (self.per_structure or are_numbered):
            text = f"The folders in {self.leader.name} hold files of the same names. If those are structures, say so."
            self.remarks.append(Message(text, {"per_structure": True}))

    def _leave_out_the_atlas(self, leading_key: str) -> None:
        """One file that serves every pair may lie among the other side's, and would be registered to itself."""
        side, separator, kind = leading_key.partition("_")
        if side not in _OTHER_SIDE:
            return
        atlas = self.sources.shared.get(_OTHER_SIDE[side] + separator + kind)
        for case, name in list(self.chosen.items()):
            if self.cases[case][0].path == atlas and len(self.chosen) > 1:
                del self.chosen[case]
                self.remarks.append(f"{name} is the other side of every pair, and is not paired with itself.")

    def _candidates(self, listing: Listing, found: Sorted, role: Role) -> list[Item]:
        """The items that may play a role. The leading folder's own files do only if there are no others."""
        if role.content not in (Content.PREDICTION, Content.IMAGE):
            return found.wanted
        leading = self._leading_paths
        others = [item for item in found.wanted if item.path not in leading]
        items = others or found.wanted
        if role.content is Content.IMAGE:
            return items
        if not others:
            self._check_comparison_with_itself(listing, items)
        return items + self._scores_among(found.scans, items)

    def _check_comparison_with_itself(self, listing: Listing, items: list[Item]) -> None:
        """A folder is compared with itself only if it plainly holds one file for each case."""
        places = Counter(item.parts[0] if item.is_nested else item.frame_of_reference for item in items)
        is_crowded = any(count > 1 for place, count in places.items() if place)
        if items and listing.source != self.leader.source:
            self.problems.add(f"{listing.name} holds no label map but the references themselves.")
        elif not listing.is_pattern and (is_crowded or len(names.kinds(items)) > 1):
            self.problems.add(
                f"Nothing says which files of {listing.name} are the references and which the predictions."
            )
            self.problems.patterns += settling_patterns(listing, dict.fromkeys(items))

    def _scores_among(self, scans: list[Item], predictions: list[Item]) -> list[Item]:
        """Maps of logits look like scans. A scan lies beside its case's prediction, but these are its only file."""
        if not scans or all(item.dicom or names.ends_like_a_scan(item) for item in scans):
            return []
        predicted = self.match(predictions).matches
        scanned = self.match(scans, of_scans=True).matches
        if scanned and scanned.keys().isdisjoint(predicted):
            return scans
        return []

    def _remark_on_uncertain_matches(self, listing: Listing, matching: Matching, *, is_scan: bool) -> None:
        """One example lets the user check them."""
        for case, candidates in matching.matches.items():
            case_parts = self.cases[case][0].parts
            item_parts = candidates[0].parts
            if matching.is_loose:
                how = "by the part of their names that tells them apart"
            elif not is_scan and conflicts.clashes(case_parts, item_parts):
                how = "though numbers differ"
            else:
                continue
            example = f"{'/'.join(item_parts)} with {'/'.join(case_parts)}"
            self.remarks.append(f"The files of {listing.name} are paired {how}, as {example}.")
            return

    def _question_on_leftovers(
        self, listing: Listing, role: Role, items: list[Item], matching: Matching
    ) -> Question | None:
        is_scored = role.of_method or role.content in (Content.PREDICTION, Content.LABELS)
        if not is_scored or listing.is_pattern:
            return None
        alone = [self.names[case] for case in self.cases if case not in matching.matches]
        return leftovers.question_on(self.leader, list(self.first_items.values()), listing, items, matching, alone)

    def _remark_on_leftovers(self, listing: Listing, role: Role, left_over: list[Item]) -> None:
        if role.of_method:
            kind = "predictions"
        elif role.name == "raters":
            kind = "labels"
        else:
            return
        spelt = (names.without_ending("/".join(item.parts), self.sources.task) for item in left_over)
        extra = listed(spelt, MOST_NAMED)
        self.remarks.append(f"{listing.name} has {kind} with no reference, which are not scored: {extra}.")
