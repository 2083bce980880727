"""Which label of the prediction stands for which label of the reference: by mapping, name, colour or number."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..errors import InputError, listed
from ..masks.segmentation import Segmentation
from ..masks.structure import SPELLINGS, called
from ..options import Key, Protocol

_MOST_LISTED = 12


class Correspondence(NamedTuple):
    """``targets`` has the reference's label for each of the prediction's, or a free one where it has no counterpart."""

    targets: dict[int, int]
    notes: list[str]


def correspond(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> Correspondence:
    """The pairs that the user gave come first, and the other labels are matched by what the files say of them."""
    given = _given_pairs(reference, prediction, protocol)
    inferred = _infer(reference, prediction, given.targets)
    return Correspondence(inferred.targets, given.notes + inferred.notes)


def _given_pairs(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> Correspondence:
    """The pairs of the protocol's mapping that occur here, and a note on those that do not."""
    targets = {}
    unused = []
    for old, new in protocol.mapping:
        source = _label_of(old, prediction)
        target = _label_of(new, reference)
        if source is None or target is None:
            unused.append(f"{old} to {new}")
        else:
            targets[source] = target
    if not unused:
        return Correspondence(targets, [])
    note = f"These names do not both occur here, so they were not matched: {listed(unused)}."
    return Correspondence(targets, [note])


def _label_of(key: Key, side: Segmentation) -> int | None:
    if isinstance(key, int):
        return key
    return next(iter(called(key, side.names)), None)


def _infer(reference: Segmentation, prediction: Segmentation, given: dict[int, int]) -> Correspondence:
    names_differ = reference.names != prediction.names
    if names_differ and reference.names and prediction.names:
        return _by_name(reference, prediction, given)
    # Some formats only count their structures, so that the numbers mean nothing to the other side.
    numbers_are_serial = names_differ and not (reference.numbered and prediction.numbered)
    if given:
        if numbers_are_serial:
            return _with_unmatched(reference, prediction, given, named=set())
        return Correspondence({label: label for label in prediction.masks if label not in given} | given, [])
    if by_colour := _by_colour(reference, prediction):
        note = f"The structures of {reference.name} and {prediction.name} are matched by colour."
        return Correspondence({label: by_colour.get(label, label) for label in prediction.masks}, [note])
    return _by_number(reference, prediction, numbers_are_serial=numbers_are_serial)


def _by_number(reference: Segmentation, prediction: Segmentation, *, numbers_are_serial: bool) -> Correspondence:
    """Equal numbers are one structure. So are each side's only structure, if the sides were numbered apart."""
    if len(reference.masks) == len(prediction.masks) == 1:
        [target] = reference.masks
        [source] = prediction.masks
        are_numbered_apart = numbers_are_serial or reference.cropped or prediction.cropped
        if source != target and are_numbered_apart:
            note = f"Label {target} of {reference.name} and label {source} of {prediction.name} are one structure."
            return Correspondence({source: target}, [note])
    elif numbers_are_serial and reference.masks and prediction.masks:
        raise _cannot_match(reference, prediction, "Only one side names its structures, and it has no label values.")
    return Correspondence({label: label for label in prediction.masks}, [])


def _by_colour(reference: Segmentation, prediction: Segmentation) -> dict[int, int]:
    """The reference's label for those of the prediction that look the same, if just one side has a palette."""
    if reference.is_colour:
        targets = prediction.palette
    elif prediction.is_colour:
        targets = {reference.palette[label]: label for label in reference.masks if label in reference.palette}
    else:
        return {}
    return {label: targets[label] for label in prediction.masks if targets.get(label) in reference.masks}


def _by_name(reference: Segmentation, prediction: Segmentation, given: dict[int, int]) -> Correspondence:
    free = [label for label in {*prediction.masks, *prediction.names} if label not in given]
    named = _namesakes(reference, prediction, free, taken=set(given.values()))
    drawn = {label: named[label] for label in prediction.masks if label in named}
    return _with_unmatched(reference, prediction, given | drawn, named=set(named.values()))


def _namesakes(reference: Segmentation, prediction: Segmentation, labels: list[int], taken: set[int]) -> dict[int, int]:
    """The reference's label for each of these labels of the prediction: by the exact name, and then by looser ones.

    Several of one name are told apart by label values, or by one being ``taken``. Their order in a file means nothing.
    """
    are_numbered = reference.numbered and prediction.numbered
    open_targets = dict(reference.names)
    open_sources = {label: prediction.names[label] for label in labels if label in prediction.names}
    unnamed = reference.masks.keys() - open_targets.keys() - open_sources.keys()
    targets = {label: label for label in labels if label in unnamed}
    for spell in SPELLINGS:
        targets_by_name = _labels_by_name(open_targets, spell)
        for name, sources in _labels_by_name(open_sources, spell).items():
            candidates = [label for label in targets_by_name[name] if label not in taken] or targets_by_name[name]
            if len(sources) == len(candidates) == 1:
                found = {sources[0]: candidates[0]}
            else:
                found = {label: label for label in sources if are_numbered and label in candidates}
            if len(found) < min(len(sources), len(candidates)):
                problem = f"Several structures are called {open_sources[sources[0]]}, or nearly so."
                raise _cannot_match(reference, prediction, problem)
            targets |= found
            for source, target in found.items():
                del open_sources[source], open_targets[target]
    return targets


def _labels_by_name(names: Mapping[int, str], spell: Callable[[str], str]) -> defaultdict[str, list[int]]:
    labels = defaultdict(list)
    for label, name in names.items():
        labels[spell(name)].append(label)
    return labels


def _with_unmatched(
    reference: Segmentation, prediction: Segmentation, matched: dict[int, int], *, named: set[int]
) -> Correspondence:
    """Give each other label of the prediction a number that the reference does not use, and note who lacks what.

    ``named`` are the reference's labels that the prediction has a name for, even if it has no such voxels.
    """
    extra = [label for label in prediction.masks if label not in matched]
    answered = named | set(matched.values())
    lacking = [label for label in reference.masks if label not in answered]
    if extra and lacking and not matched and len(lacking) == len(reference.masks):
        raise _cannot_match(reference, prediction, "No structure has the same name on both sides.")
    targets = dict(matched)
    taken = {*reference.masks, *reference.names, *matched.values()}
    for label in extra:
        targets[label] = max(taken) + 1 if label in taken else label
        taken.add(targets[label])
    notes = []
    for side, alone in ((reference, lacking), (prediction, extra)):
        if alone:
            names = listed(side.names.get(label, label) for label in alone)
            notes.append(f"Structures are matched by name. Only {side.name} has: {names}.")
    return Correspondence(targets, notes)


def _structures_of(side: Segmentation) -> list[Key]:
    return [side.names.get(label) or label for label in side.masks]


def _cannot_match(reference: Segmentation, prediction: Segmentation, problem: str) -> InputError:
    in_reference = _structures_of(reference)
    in_prediction = _structures_of(prediction)
    mapping = None
    if len(in_reference) == len(in_prediction) == 1:
        mapping = f"{in_prediction[0]}={in_reference[0]}"
    naming_option = "aliases" if reference.names and prediction.names else "names"
    return InputError(
        f"{problem}\n"
        f"  {reference.name}: {listed(in_reference, _MOST_LISTED)}\n"
        f"  {prediction.name}: {listed(in_prediction, _MOST_LISTED)}\n",
        fix="Say which belong together, as the prediction's=the reference's, or name the labels.",
        remedies=[{"mapping": mapping}, {naming_option: None}],
    )
