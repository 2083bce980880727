"""Deciding which structure of the prediction answers which structure of the reference."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .errors import InputError
from .mask import Mask
from .protocol import Key, Protocol, as_key, plain_name
from .segmentation import Segmentation

WHITE = (255, 65535)


@dataclass(frozen=True, eq=False)
class Structure:
    """One row of a score table: a label, or a region whose label reads like ``1+2+4``."""

    label: Key
    name: str
    reference: Mask
    prediction: Mask
    colour: str = ""

    @property
    def title(self) -> str:
        return self.name or f"label {self.label}"


@dataclass(frozen=True, eq=False)
class Matched:
    """``structures`` are the ones to score. ``labels`` are all that the files hold, chosen or not."""

    structures: tuple[Structure, ...]
    labels: tuple[Structure, ...]
    ignored: Mask
    notes: tuple[str, ...]


def listed(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def find(structures: Sequence[Structure], key: Key) -> Structure | None:
    """By label, by name, or by name without case and separators."""
    key = as_key(key)
    exact = next((structure for structure in structures if key in (structure.label, structure.name)), None)
    if exact or isinstance(key, int):
        return exact
    return next((structure for structure in structures if plain_name(structure.title) == plain_name(key)), None)


def unknown(key: Key, structures: Sequence[Structure]) -> InputError:
    known = (f"{structure.label} {structure.name}".strip() for structure in structures)
    return InputError(f"There is no structure {key}.", fix=f"The structures are: {listed(known, 20) or 'none'}.")


def match(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> Matched:
    """Pair up the structures of two segmentations on one grid, then ignore, merge and choose."""
    reference, prediction = (_prepared(side, protocol) for side in (reference, prediction))
    targets, notes = _targets(reference, prediction, protocol)
    empty = Mask.empty(reference.order)
    answers: dict[int, Mask] = {}
    for label, mask in prediction.masks.items():
        answers[targets[label]] = answers[targets[label]] | mask if targets[label] in answers else mask
    names = {targets[label]: name for label, name in prediction.names.items() if label in targets}
    names |= reference.names
    colours = {targets[label]: colour for label, colour in prediction.colours.items() if label in targets}
    colours |= reference.colours

    def structure(label: int) -> Structure:
        masks = reference.masks.get(label, empty), answers.get(label, empty)
        return Structure(label, names.get(label, ""), *masks, colours.get(label, ""))

    def resolve(key: Key) -> Structure:
        if isinstance(key, int):
            one_structure = protocol.binary or any(
                {old, new} in ({1, white} for white in WHITE) for old, new in targets.items()
            )
            is_alias = one_structure and key in (1, *WHITE) and not protocol.mapping
            return structure(next(iter({*reference.masks, *answers}), 1) if is_alias else key)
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
    chosen = [find(regions, key) or resolve(key) for key in protocol.labels] or labels + regions
    distinct = tuple({(structure.label, structure.name): structure for structure in chosen}.values())
    return Matched(distinct or (structure(1),), tuple(labels), ignored, tuple(notes))


def _prepared(side: Segmentation, protocol: Protocol) -> Segmentation:
    if protocol.binary and side.masks:
        side = replace(side, masks={1: Mask.union(side.masks.values(), side.order)})
    # A table names the labels of a file that has no names of its own.
    return replace(side, names=dict(protocol.names)) if protocol.names and not side.names else side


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
    return next((label for label, name in side.names.items() if plain_name(name) == plain_name(key)), None)


def _identities(side: Segmentation) -> dict[int, object]:
    """What a label is matched by: its name, and which of its namesakes it is; or its number if it has none."""
    seen: Counter[str] = Counter()
    identities: dict[int, object] = {label: label for label in side.masks}
    for label, name in sorted(side.names.items()):
        seen[plain_name(name)] += 1
        identities[label] = (plain_name(name), seen[plain_name(name)])
    return identities


def _targets(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> tuple[dict[int, int], list[str]]:
    """The reference's label for each of the prediction's, or a free one."""
    mapped = {}
    for old, new in protocol.mapping:
        source, target = _label_of(old, prediction), _label_of(new, reference)
        if source is None or target is None:
            side, key = (prediction, old) if source is None else (reference, new)
            raise InputError(f"{side.name} has no structure {key}.", fix=f"It has: {_contents(side)}.")
        mapped[source] = target
    ours, theirs = list(reference.masks), [label for label in prediction.masks if label not in mapped]
    by_name = bool(reference.names and prediction.names) and reference.names != prediction.names
    serial = not (reference.numbered and prediction.numbered) and reference.names != prediction.names
    if by_name or (serial and mapped):
        known = {identity: label for label, identity in _identities(reference).items()} if by_name else {}
        identities = _identities(prediction)
        mapped |= {label: known[identities[label]] for label in theirs if identities[label] in known}
        return _with_unmatched(reference, prediction, mapped, set(identities.values()))
    if len(ours) == len(theirs) == 1 and not mapped and ours != theirs:
        binary = (
            protocol.binary is None and {*ours, *theirs} <= {1, *WHITE} and not set(protocol.ignore) & {*ours, *theirs}
        )
        if binary or serial or reference.cropped or prediction.cropped:
            note = f"Label {ours[0]} of {reference.name} and label {theirs[0]} of {prediction.name} are one structure."
            return {theirs[0]: ours[0]}, [note]
    if serial and ours and theirs and len(ours) + len(theirs) > 2:
        raise _cannot_match(reference, prediction, "Only one side names its structures, and it has no label values.")
    return {label: label for label in theirs} | mapped, []


def _with_unmatched(
    reference: Segmentation, prediction: Segmentation, targets: dict[int, int], named: set[object]
) -> tuple[dict[int, int], list[str]]:
    extra = [label for label in prediction.masks if label not in targets]
    lacking = [
        label
        for label, identity in _identities(reference).items()
        if label in reference.masks and label not in targets.values() and identity not in named
    ]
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
    return InputError(
        f"{problem}\n  {reference.name}: {_contents(reference)}\n  {prediction.name}: {_contents(prediction)}\n",
        fix=f'Say which belong together, the prediction\'s first (--map "{old}={new}"), or name the labels (--names).',
        remedies={"mapping": None},
    )
