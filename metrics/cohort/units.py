"""What the statistics count. Cases of one patient are alike, so counting each would claim more than is known."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas

CASE = "case"
PREFIX = "prefix"
SERIES = "series"
_FEWEST_FAMILIES = 2

_STARTS = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # A word starts after anything but a letter, or at a capital.
_SUBJECT_WORDS = "patient|participant|volunteer|subject|subj|sub|pat|pt|case|animal|mouse|rat|donor"
_GROUP_WORDS = "center|centre|site|hospital|institution|scanner|vendor|fold|split|batch|dataset|task"
_SET_WORDS = "train|test|val"  # A number after one of these is a case's.
_LABEL = rf"(?:[ _-](?!{_GROUP_WORDS}|{_SET_WORDS})[a-z]*)?\d+[a-z\d]*?(?![a-z\d])"
_BIDS_LABEL = r"(?<=sub)-[a-z\d]+(?=_)"
_SUBJECT = re.compile(rf"{_STARTS}(?P<word>{_SUBJECT_WORDS})(?:(?:[ _-]?id)?{_LABEL}|{_BIDS_LABEL})", re.IGNORECASE)
_SLICE = re.compile(
    rf"[ _.-]*{_STARTS}(?:(?:slice|frame)[ _-]?\d+|(?:patch|tile)[ _-]?[xy]?\d+(?:[ _-][xyz]?\d+)*)", re.IGNORECASE
)
_ENDS_IN_GROUP = re.compile(rf"{_STARTS}(?:(?:{_GROUP_WORDS})[ _-]?(?:\d*|[a-z])|{_SET_WORDS})$", re.IGNORECASE)
_NUMBERED_PART = re.compile(r"\d[a-z]*(?=[ _./-])", re.IGNORECASE)
_ONTO = re.compile(r"[ _-](?:on)?to[ _-]", re.IGNORECASE)
_SUBJECT_HEADING = re.compile(r"(patient|participant|subject)[ _-]?(id)?", re.IGNORECASE)


class Basis(Enum):
    """What says that several cases are one."""

    NOTHING = auto()
    CHOICE = auto()
    ATTRIBUTE = auto()
    NAMES = auto()
    FRAMES = auto()
    SHARED_SUBJECTS = auto()


@dataclass(frozen=True, eq=False)
class Sampling:
    """``name`` is what an n counts, and ``units`` has each case's where several are one.

    Registered pairs may share their subjects so widely that they fall into no groups. ``subjects`` then has a column
    for each subject, which says in which cases it takes part.
    """

    name: str = CASE
    basis: Basis = Basis.NOTHING
    units: pandas.Series | None = None
    subjects: pandas.DataFrame | None = None


def chosen(name: str, attribute: pandas.Series, basis: Basis = Basis.CHOICE) -> Sampling:
    """By an attribute. A case that does not say whose it is counts by itself."""
    of_its_own = "\0" + attribute.index
    return Sampling(name, basis, attribute.mask(attribute == "", of_its_own))


def by_attribute(attributes: pandas.DataFrame) -> Sampling | None:
    """By one that is called patient, or the like."""
    for name, column in attributes.items():
        if _SUBJECT_HEADING.fullmatch(name) and column[column != ""].duplicated().any():
            return chosen(name, column, Basis.ATTRIBUTE)
    return None


def by_names(series: pandas.Series) -> Sampling | None:
    """``series`` has for each case the name that its frames share, or else its own."""
    subjects = series.map(_subject_in)
    if subjects.nunique() < series.nunique() and (subjects.nunique() > 1 or _are_one_scan(series)):
        first = series[subjects.duplicated(keep=False)].iloc[0]
        return Sampling(_noun_for(first), Basis.NAMES, subjects)
    if series.duplicated().any():
        return Sampling(SERIES, Basis.FRAMES, series)
    return None


def _are_one_scan(names: pandas.Series) -> bool:
    """As ``liver_3_slice07`` and its like are. A start that all share, as in ``case_2023_001``, may be the study's."""
    wholes = {_SLICE.sub("", name) for name in names}
    return len(wholes) == 1 and any(map(str.isdigit, wholes.pop()))


def _subject_in(name: str) -> str:
    """The part of a name that says whose it is: up to a subject's number, or all but a slice's. Or else all of it."""
    whole = _SLICE.sub("", name).strip(" _.-")
    if subject := _SUBJECT.search(whole):
        return whole[: subject.end()]
    if not whole or _ENDS_IN_GROUP.search(whole):
        return name
    return whole


def _noun_for(name: str) -> str:
    subject = _SUBJECT.search(_SLICE.sub("", name))
    if not subject:
        return "scan"
    return "patient" if subject["word"].lower() in ("patient", "pat", "pt") else "subject"


def prefixes(cases: Sequence[str]) -> pandas.Series | None:
    """The shortest start of the names, up to a number, that some of them share and that is no site's or fold's."""
    starts = [[name[: part.end()] for part in _NUMBERED_PART.finditer(name)] for name in cases]
    for depth in range(max(map(len, starts))):
        found = [own[depth] if depth < len(own) else name for name, own in zip(cases, starts, strict=True)]
        distinct = set(found)
        if 1 < len(distinct) < len(cases) and not any(map(_ENDS_IN_GROUP.search, distinct)):
            return pandas.Series(found, list(cases))
    return None


def numbers_after(word: str, cases: Sequence[str]) -> pandas.Series | None:
    """For each case, the number that follows this word in its name. None unless all have one."""
    pattern = re.compile(rf"{_STARTS}{re.escape(word)}[ _-]?(\d+)", re.IGNORECASE)
    numbers = pandas.Series(list(cases), list(cases)).str.extract(pattern)[0]
    return None if numbers.isna().any() else numbers


class Offer(NamedTuple):
    """Cases could count ``per`` this. Several have the ``example`` in their names."""

    per: str
    example: str


def offers(cases: Sequence[str]) -> list[Offer]:
    """What repeats in the names, and may be a patient: a subject's word and number anywhere, or their start."""
    found = []
    subject = _SUBJECT.search(cases[0])
    if subject and subject["word"].lower() != CASE:  # That word asks for each by itself.
        word = subject["word"].lower()
        numbers = numbers_after(word, cases)
        if numbers is not None and 1 < numbers.nunique() < len(cases):
            found.append(Offer(word, f"{word} {numbers[numbers.duplicated()].iloc[0]}"))
    starts = prefixes(cases)
    if starts is not None:
        found.append(Offer(PREFIX, starts[starts.duplicated()].iloc[0]))
    return found


def subjects_named(pair: str) -> set[str]:
    """In the name of a registered pair, as in ``sub1_sub2`` or ``A_to_B``."""
    if mentioned := {subject[0] for subject in _SUBJECT.finditer(pair)}:
        return mentioned
    return set(_ONTO.split(pair))


def by_shared_subjects(subjects: Mapping[str, set[Hashable]] | Mapping[str, set[str]]) -> Sampling | None:
    """From each registered pair's subjects. One that all pairs share is an atlas, and is no unit."""
    from scipy.sparse import coo_array, csgraph

    cases = list(subjects)
    atlases = set.intersection(*map(set, subjects.values()))
    links = [(row, subject) for row, case in enumerate(cases) for subject in sorted(subjects[case] - atlases, key=str)]
    rows = [row for row, _ in links]
    columns, distinct = pandas.factorize(pandas.Series([subject for _, subject in links], dtype=object))
    if len(distinct) == len(links):
        return None
    takes_part = coo_array((np.ones(len(links)), (rows, columns)), (len(cases), len(distinct)))
    count, families = csgraph.connected_components(takes_part @ takes_part.T, directed=False)
    if count >= _FEWEST_FAMILIES and np.bincount(families).max() <= len(cases) / 2:
        name = "subject" if count == len(distinct) else "group"
        return Sampling(name, Basis.SHARED_SUBJECTS, pandas.Series(families.astype(str), cases))
    return Sampling(CASE, Basis.SHARED_SUBJECTS, subjects=pandas.DataFrame(takes_part.toarray() > 0, cases))
