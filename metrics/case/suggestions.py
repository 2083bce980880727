"""Which differently named structures of two files seem to be the same, by their overlap and by their names."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import product
from statistics import mode
from typing import NamedTuple

import pandas

from ..io.read import Source
from ..kernels import runs
from ..masks.alignment import align
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..options import Protocol, plain_name
from .aliases import with_aliases
from .load import load_case
from .matching import Matched

_LEAST_DICE = 0.5  # Above this, two structures are more the same than not.
_LEAST_DICE_IF_ALIKE = 0.1  # Enough for names that are nearly the same, as a cord's drawn to different lengths.
_ALIKE = 0.6


class Link(NamedTuple):
    """A name on each side, whose structures seem to be the same."""

    reference: str
    prediction: str
    dice: float


class Seen(NamedTuple):
    """In one case: the pairs that seem the same, and each file's names."""

    links: list[Link]
    files: list[list[str]]


def _unmatched(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> Matched:
    """In place of `match`, which would refuse the very files whose names need aliases."""
    return Matched((), (), Mask.empty(reference.order), ())


def look_at(reference: Source, predictions: Mapping[str, Source], protocol: Protocol, image: Source) -> Seen:
    seen = Seen([], [])
    case = load_case("", reference, predictions, protocol, image, keep_going=True, matching=_unmatched)
    for method, aligned in case.predictions.items():
        sides = align(*aligned.stored, protocol.of_method(method))
        in_reference, in_prediction = (_by_name(with_aliases(side, protocol.aliases)) for side in sides)
        seen.links.extend(_links(in_reference, in_prediction))
        seen.files.extend([list(in_reference), list(in_prediction)])
    return seen


def _by_name(side: Segmentation) -> dict[str, Mask]:
    return {side.names[label]: mask for label, mask in side.masks.items() if mask and side.names.get(label)}


class _Rated(NamedTuple):
    """Sorts by how sure a link is: equal names first, and then by overlap, to which likeness of the names adds."""

    is_namesake: bool
    strength: float
    link: Link


def _links(reference: Mapping[str, Mask], prediction: Mapping[str, Mask]) -> list[Link]:
    """The surest links, with each structure in at most one."""
    links: list[Link] = []
    for rated in sorted(_possible_links(reference, prediction), reverse=True):
        link = rated.link
        if all(link.reference != taken.reference and link.prediction != taken.prediction for taken in links):
            links.append(link)
    return links


def _possible_links(reference: Mapping[str, Mask], prediction: Mapping[str, Mask]) -> Iterator[_Rated]:
    for (name, mask), (other_name, other_mask) in product(reference.items(), prediction.items()):
        size, other_size, shared = runs.overlap(mask.edges, other_mask.edges)
        dice = 2 * shared / (size + other_size)
        likeness = 0.0
        if dice:  # Comparing names is slow, and most pairs do not touch.
            likeness = SequenceMatcher(None, plain_name(name), plain_name(other_name)).ratio()
        is_namesake = plain_name(name) == plain_name(other_name)
        if is_namesake or dice >= _LEAST_DICE or (dice >= _LEAST_DICE_IF_ALIKE and likeness >= _ALIKE):
            yield _Rated(is_namesake, dice + likeness / 2, Link(name, other_name, dice))


def suggest(seen: Iterable[Seen]) -> pandas.DataFrame:
    """A row for each further spelling of a structure, which is called by its commonest one."""
    cases = list(seen)
    links = pandas.DataFrame([link for case in cases for link in case.links], columns=Link._fields)
    files = [set(map(plain_name, names)) for case in cases for names in case.files]
    uses = links.melt("dice", value_name="spelling")
    uses = uses.assign(key=uses["spelling"].map(plain_name))
    rows = []
    for group in _synonyms(links, files):
        by_key = uses[uses["key"].isin(group)].groupby("key")
        spellings = by_key.agg(spelling=("spelling", mode), cases=("dice", "size"), dice=("dice", "median"))
        spellings = spellings.sort_values(["cases", "spelling"], ascending=[False, True])
        commonest = spellings["spelling"].iloc[0]
        rows += [(commonest, *other) for other in spellings.iloc[1:].to_numpy().tolist()]
    return pandas.DataFrame(sorted(rows), columns=["structure", "spelling", "pairs", "dice"])


def _synonyms(links: pandas.DataFrame, files: list[set[str]]) -> set[frozenset[str]]:
    """Groups of names for one structure, joined by the strongest links first. Names in one file are never joined."""
    strengths = links.groupby(["reference", "prediction"])["dice"].sum()
    group_of: dict[str, frozenset[str]] = {}
    for linked in strengths.sort_values(ascending=False).index:
        joined = frozenset().union(*(group_of.get(name, {name}) for name in map(plain_name, linked)))
        if all(len(joined & names) < 2 for names in files):
            group_of |= dict.fromkeys(joined, joined)
    return {group for group in group_of.values() if len(group) > 1}
