"""Gathering what stops folders from being paired, so that the user is asked about all of it at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import Message, Question, Remedy, counted, listed, worded
from ..roles import Content, Role
from .conflicts import Matches
from .listing import Item, Listing
from .settling import settling_patterns

MOST_NAMED = 50
_EXAMPLES = 3


@dataclass
class Problems:
    """The problems' ``sentences``, and the way out: a ``fix`` if one is known, or else ``patterns`` that may help."""

    sentences: list[str] = field(default_factory=list)
    patterns: list[Path] = field(default_factory=list)
    fix: str = ""

    def __bool__(self) -> bool:
        return bool(self.sentences)

    def add(self, sentence: str) -> None:
        self.sentences.append(sentence)

    def check(
        self, listing: Listing, role: Role, matches: Matches, chosen: Mapping[str, str], items: Iterable[Item] = ()
    ) -> None:
        """Note the cases that have several files, or none. ``chosen`` has each case's name by its key."""
        is_scan = role.content is Content.IMAGE
        if role.is_optional and is_scan:
            return
        crowded = {}
        if not is_scan:  # A case may have several scans, of which the first is used.
            crowded = {name: matches[case] for case, name in chosen.items() if len(matches.get(case, ())) > 1}
        if crowded:
            self._add_crowded(listing, crowded)
        missing = [name for case, name in chosen.items() if case not in matches]
        # A method's missing file is its failure, and no problem, unless that file may be among the crowded ones.
        needs_every_case = not role.is_optional and (crowded or not role.of_method)
        if len(missing) == len(chosen):
            held = listed(("/".join(item.parts) for item in items), _EXAMPLES) or "nothing"
            wanted = listed(missing, _EXAMPLES)
            self.add(f"No file in {listing.name} is named like a case: it has {held}, against {wanted}.")
        elif missing and needs_every_case:
            lacking = "prediction" if role.of_method else "file"
            self.add(f"{listing.name} has no {lacking} for {listed(missing, MOST_NAMED)}.")

    def _add_crowded(self, listing: Listing, crowded: Mapping[str, list[Item]]) -> None:
        first, *others = crowded
        paths = listed(item.path.relative_to(listing.root) for item in crowded[first])
        sentence = f"Case {first} has {len(crowded[first])} candidates in {listing.name}: {paths}."
        if others:
            sentence += f" There are several for {counted(len(others), 'more case')}: {listed(others, _EXAMPLES)}."
        self.add(sentence)
        case_by_item = {item: case for case, candidates in crowded.items() for item in candidates}
        self.patterns += settling_patterns(listing, case_by_item)

    def question(self, leader: Listing, cases: Iterable[Item], remarks: Sequence[str]) -> Question:
        """All the problems as one question. Without a known fix, it has the remarks too, which may show the cause."""
        if self.fix:
            return Question("\n".join(self.sentences), self.fix)
        remedies: list[Remedy] = []
        for remark in remarks:
            if isinstance(remark, Message):
                remedies += remark.remedies
        offer = ""
        if patterns := self.patterns or _patterns_for_shared_folders(leader, cases):
            offer = "One of these patterns, in place of its folder, would say which files are meant:\n"
            offer += "".join(f"  {pattern}\n" for pattern in dict.fromkeys(patterns))
        else:
            remedies.append({"cases": None})
        return Question(
            "\n".join([*self.sentences, *map(worded, remarks), offer]),
            "Keep one file for each case, give a pattern with {case} or a manifest, or choose cases.",
            remedies,
        )


def _patterns_for_shared_folders(leader: Listing, cases: Iterable[Item]) -> list[Path]:
    """Where several of the cases lie in one subfolder, it may be the subfolders that are the cases."""
    nested = [item for item in cases if item.is_nested]
    if len({item.parts[0] for item in nested}) == len(nested):
        return []
    return settling_patterns(leader, dict.fromkeys(nested))
