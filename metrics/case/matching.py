"""Deciding which structure of the prediction answers which structure of the reference."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import InputError, listed
from ..io.decoding.evidence import WHITES
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..masks.structure import SPELLINGS, Structure, called, find, unknown
from ..options import Key, Protocol
from .aliases import with_aliases
from .common_slices import on_common_slices
from .instances import as_objects


@dataclass(frozen=True, eq=False)
class Matched:
    """``structures`` are the ones to score. ``labels`` are all that the files hold, chosen or not."""

    structures: tuple[Structure, ...]
    labels: tuple[Structure, ...]
    ignored: Mask
    notes: tuple[str, ...]


def match(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> Matched:
    """Match the structures of two segmentations on one grid, then ignore, merge and choose."""
    if protocol.instances:
        structures, ignored = as_objects(reference, prediction, protocol)
        return Matched(tuple(structures), tuple(structures[:1]), ignored, ())
    reference, prediction = (_prepared(side, protocol) for side in (reference, prediction))
    ignored, only_label = Mask.empty(reference.order), reference.only_label
    mapped, notes = _mapped(reference, prediction, protocol)
    targets, remarks = _targets(reference, prediction, mapped, protocol)
    notes += [*remarks, *reference.notes, *prediction.notes]
    empty = Mask.empty(reference.order)
    answers: dict[int, Mask] = {}
    for label, mask in prediction.masks.items():
        answers[targets[label]] = answers[targets[label]] | mask if targets[label] in answers else mask
    names = {targets[label]: name for label, name in prediction.names.items() if label in targets}
    names |= reference.names
    other_labels = _other_labels(only_label, protocol)
    named = names.keys() - {0}
    if only_label is not None and len(named) == 1 and min(named) in other_labels:
        names = {only_label: names[min(named)]}
    colours = {targets[label]: colour for label, colour in prediction.colours.items() if label in targets}
    colours |= reference.colours

    def structure(label: int) -> Structure:
        masks = reference.masks.get(label, empty), answers.get(label, empty)
        others = other_labels if label == only_label else ()
        return Structure(label, names.get(label, ""), *masks, colours.get(label, ""), other_labels=others)

    def resolve(key: Key) -> Structure:
        if key == 0 and not (reference.background or prediction.background) and 0 not in protocol.ignore:
            return Structure(0, "", reference.unlabelled() - ignored, prediction.unlabelled() - ignored)
        if isinstance(key, int):
            return structure(only_label if only_label is not None and key in other_labels else key)
        known = [structure(label) for label in sorted({*names, *reference.masks, *answers})]
        if found := find(known, key):
            return found
        raise unknown(key, known)

    left_out = [resolve(key) for key in protocol.ignore]
    ignored = Mask.union((part.reference for part in left_out), reference.order)
    present = sorted({*reference.masks, *answers} - {part.label for part in left_out})
    if ignored:
        notes.append(f"{ignored.size:,} voxels that the reference marks {listed(protocol.ignore)} are left out.")
        reference = replace(reference, masks={label: mask - ignored for label, mask in reference.masks.items()})
        answers = {label: mask - ignored for label, mask in answers.items()}

    labels = [structure(label) for label in present]
    regions = [_region(name, [resolve(key) for key in keys]) for name, keys in protocol.regions]
    chosen = _chosen(protocol, lambda key: find(regions, key) or resolve(key), notes) or labels + regions
    distinct = list({(structure.label, structure.name): structure for structure in chosen}.values())
    if protocol.common_slices:
        distinct = on_common_slices(distinct, protocol.common_slices, reference.grid, notes)
    absent = structure(1 if only_label is None else only_label)
    return Matched(tuple(distinct) or (absent,), tuple(labels), ignored, tuple(notes))


def _other_labels(only_label: int | None, protocol: Protocol) -> tuple[int, ...]:
    """In the options, 1 and white both stand for a source's only structure."""
    if only_label is None or protocol.mapping:
        return ()
    return tuple(label for label in (1, *WHITES) if label != only_label and label not in protocol.ignore)


def _chosen(protocol: Protocol, resolve: Callable[[Key], Structure], notes: list[str]) -> list[Structure]:
    """A name that this case lacks is passed over, unless it has none of them."""
    found, lacking = [], {}
    for key in protocol.labels:
        try:
            found.append(resolve(key))
        except InputError as error:
            lacking[key] = error
    if lacking and not found:
        raise next(iter(lacking.values()))
    if lacking:
        notes.append(f"Neither side has {listed(lacking)}.")
    return found


def _prepared(side: Segmentation, protocol: Protocol) -> Segmentation:
    if protocol.binary:  # Results of formats 1 and 2 call their one structure label 1.
        side = replace(side, masks={1: Mask.union(side.masks.values(), side.order)} if side.masks else {}, only_label=1)
    # A table names the labels of a file that has no names of its own.
    side = replace(side, names=dict(protocol.names)) if protocol.names and not side.names else side
    return with_aliases(side, protocol.aliases) if protocol.aliases else side


def _region(name: str, parts: list[Structure]) -> Structure:
    if not parts:
        raise InputError(f"The region {name} has no labels.", fix="Write it like whole_tumour=1,2,4.")
    order = parts[0].reference.order
    return Structure(
        "+".join(str(part.label) for part in parts),
        name,
        Mask.union((part.reference for part in parts), order),
        Mask.union((part.prediction for part in parts), order),
    )


def _label_of(key: Key, side: Segmentation) -> int | None:
    if isinstance(key, int):
        return key
    return next(iter(called(key, side.names)), None)


def _by_name(reference: Segmentation, prediction: Segmentation, labels: list[int], taken: set[int]) -> dict[int, int]:
    """The reference's label for each of these of the prediction: by the exact name, and then by looser ones.

    Namesakes are told apart by label values, or by one being ``taken``. Their order in a file means nothing.
    """
    numbered = reference.numbered and prediction.numbered
    ours = dict(reference.names)
    theirs = {label: prediction.names[label] for label in labels if label in prediction.names}
    targets = {
        label: label for label in labels if label not in theirs and label in reference.masks.keys() - ours.keys()
    }
    for spell in SPELLINGS:
        groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate((theirs, ours)):
            for label, name in names.items():
                groups[spell(name)][side].append(label)
        for sources, namesakes in groups.values():
            candidates = [label for label in namesakes if label not in taken] or namesakes
            if len(sources) == len(candidates) == 1:
                found = {sources[0]: candidates[0]}
            else:
                found = {label: label for label in sources if numbered and label in candidates}
            if len(sources) > len(found) < len(candidates):
                name = theirs[sources[0]]
                raise _cannot_match(reference, prediction, f"Several structures are called {name}, or nearly so.")
            targets |= found
            for source, target in found.items():
                del theirs[source], ours[target]
    return targets


def _mapped(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> tuple[dict[int, int], list[str]]:
    """The pairs that were given and that occur here, and a note on a name that does not."""
    mapped, unused = {}, []
    for old, new in protocol.mapping:
        source, target = _label_of(old, prediction), _label_of(new, reference)
        if source is None or target is None:
            unused.append(f"{old} to {new}")
        else:
            mapped[source] = target
    return mapped, [
        f"These names do not both occur here, so they were not matched: {listed(unused)}."
    ] if unused else []


def _targets(
    reference: Segmentation, prediction: Segmentation, mapped: dict[int, int], protocol: Protocol
) -> tuple[dict[int, int], list[str]]:
    """The reference's label for each of the prediction's, or a free one."""
    ours, theirs = list(reference.masks), [label for label in prediction.masks if label not in mapped]
    by_name = bool(reference.names and prediction.names) and reference.names != prediction.names
    serial = not (reference.numbered and prediction.numbered) and reference.names != prediction.names
    if by_name or (serial and mapped):
        free = [label for label in {*prediction.masks, *prediction.names} if label not in mapped]
        named = _by_name(reference, prediction, free, set(mapped.values())) if by_name else {}
        mapped |= {label: named[label] for label in theirs if label in named}
        return _with_unmatched(reference, prediction, mapped, set(named.values()))
    if not mapped and (by_colour := _by_colour(reference, prediction)):
        note = f"The structures of {reference.name} and {prediction.name} are matched by colour."
        return {label: by_colour.get(label, label) for label in theirs}, [note]
    are_numbered_apart = serial or reference.cropped or prediction.cropped
    if len(ours) == len(theirs) == 1 and not mapped and ours != theirs and are_numbered_apart:
        note = f"Label {ours[0]} of {reference.name} and label {theirs[0]} of {prediction.name} are one structure."
        return {theirs[0]: ours[0]}, [note]
    if serial and ours and theirs and len(ours) + len(theirs) > 2:
        raise _cannot_match(reference, prediction, "Only one side names its structures, and it has no label values.")
    return {label: label for label in theirs} | mapped, []


def _by_colour(reference: Segmentation, prediction: Segmentation) -> dict[int, int]:
    """The reference's label for those of the prediction that look the same, if just one side has a palette."""
    if reference.is_colour:
        targets = prediction.palette
    elif prediction.is_colour:
        targets = {reference.palette[label]: label for label in reference.masks if label in reference.palette}
    else:
        return {}
    return {label: targets[label] for label in prediction.masks if targets.get(label) in reference.masks}


def _with_unmatched(
    reference: Segmentation, prediction: Segmentation, targets: dict[int, int], named: set[int]
) -> tuple[dict[int, int], list[str]]:
    """``named`` are the reference's labels that the prediction has a name for, even if it has no such voxels."""
    extra = [label for label in prediction.masks if label not in targets]
    answered = named | set(targets.values())
    lacking = [label for label in reference.masks if label not in answered]
    if extra and lacking and not targets and len(lacking) == len(reference.masks):
        raise _cannot_match(reference, prediction, "No structure has the same name on both sides.")
    taken = {*reference.masks, *reference.names, *targets.values()}
    for label in extra:
        targets[label] = label if label not in taken else max(taken) + 1
        taken.add(targets[label])
    notes = [
        f"Structures are matched by name. Only {side.name} has:"
        f" {listed(side.names.get(label, label) for label in alone)}."
        for side, alone in ((reference, lacking), (prediction, extra))
        if alone
    ]
    return targets, notes


def _contents(side: Segmentation) -> str:
    return listed((side.names.get(label) or label for label in side.masks), 12)


def _cannot_match(reference: Segmentation, prediction: Segmentation, problem: str) -> InputError:
    old, new = (side.names.get(label := next(iter(side.masks))) or label for side in (prediction, reference))
    mapping = f"{old}={new}" if len(prediction.masks) == len(reference.masks) == 1 else None
    return InputError(
        f"{problem}\n  {reference.name}: {_contents(reference)}\n  {prediction.name}: {_contents(prediction)}\n",
        fix="Say which belong together, as the prediction's=the reference's, or name the labels.",
        remedies=[{"mapping": mapping}, {"aliases" if reference.names and prediction.names else "names": None}],
    )
