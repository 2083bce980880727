"""From two segmentations to the structures to score: each with both its masks, as the protocol chooses them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ..errors import InputError, listed
from ..io.decoding.evidence import WHITES
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..masks.structure import Structure, find, unknown
from ..options import Key, Protocol
from .aliases import with_aliases
from .common_slices import on_common_slices
from .correspondence import correspond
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
    reference = _prepared(reference, protocol)
    prediction = _prepared(prediction, protocol)
    targets, notes = correspond(reference, prediction, protocol)
    notes += [*reference.notes, *prediction.notes]
    sides = _Sides(reference, prediction, targets, protocol)

    left_out = [sides.resolve(key) for key in protocol.ignore]
    ignored = Mask.union((part.reference for part in left_out), reference.order)
    if ignored:
        notes.append(f"{ignored.size:,} voxels that the reference marks {listed(protocol.ignore)} are left out.")
        sides.leave_out(ignored)

    labels = [sides.structure(label) for label in sorted(sides.labels - {part.label for part in left_out})]
    regions = [_region(name, [sides.resolve(key) for key in keys]) for name, keys in protocol.regions]
    chosen = _chosen(protocol, lambda key: find(regions, key) or sides.resolve(key), notes) or labels + regions
    distinct = list({(structure.label, structure.name): structure for structure in chosen}.values())
    if protocol.common_slices:
        distinct = on_common_slices(distinct, protocol.common_slices, reference.grid, notes)
    if not distinct:  # Two empty files still get a row, for a structure that is absent.
        distinct = [sides.structure(1 if reference.only_label is None else reference.only_label)]
    return Matched(tuple(distinct), tuple(labels), ignored, tuple(notes))


class _Sides:
    """The masks, names and colours of both sides, all by the reference's labels."""

    def __init__(
        self, reference: Segmentation, prediction: Segmentation, targets: dict[int, int], protocol: Protocol
    ) -> None:
        self.reference = reference
        self.prediction = prediction
        self.protocol = protocol
        self.empty = Mask.empty(reference.order)
        self.ignored = self.empty
        self.other_labels = _other_labels(reference.only_label, protocol)
        self.predicted: dict[int, Mask] = {}
        for label, mask in prediction.masks.items():
            target = targets[label]
            if target in self.predicted:
                mask = self.predicted[target] | mask
            self.predicted[target] = mask
        self.colours = _relabelled(prediction.colours, targets) | dict(reference.colours)
        self.names = _relabelled(prediction.names, targets) | dict(reference.names)
        # A table may name a source's only structure as label 1, though the file stores it as white, or the reverse.
        named = self.names.keys() - {0}
        if reference.only_label is not None and len(named) == 1 and min(named) in self.other_labels:
            self.names = {reference.only_label: self.names[min(named)]}

    @property
    def labels(self) -> set[int]:
        return {*self.reference.masks, *self.predicted}

    def leave_out(self, ignored: Mask) -> None:
        self.ignored = ignored
        masks = {label: mask - ignored for label, mask in self.reference.masks.items()}
        self.reference = replace(self.reference, masks=masks)
        self.predicted = {label: mask - ignored for label, mask in self.predicted.items()}

    def structure(self, label: int) -> Structure:
        return Structure(
            label,
            self.names.get(label, ""),
            self.reference.masks.get(label, self.empty),
            self.predicted.get(label, self.empty),
            self.colours.get(label, ""),
            other_labels=self.other_labels if label == self.reference.only_label else (),
        )

    def resolve(self, key: Key) -> Structure:
        """The structure that an option means by a number or a name. Label 0 is what neither file has labelled."""
        if key == 0 and not (self.reference.background or self.prediction.background or 0 in self.protocol.ignore):
            in_reference = self.reference.unlabelled() - self.ignored
            in_prediction = self.prediction.unlabelled() - self.ignored
            return Structure(0, "", in_reference, in_prediction)
        if isinstance(key, int):
            if self.reference.only_label is not None and key in self.other_labels:
                return self.structure(self.reference.only_label)
            return self.structure(key)
        known = [self.structure(label) for label in sorted({*self.names, *self.labels})]
        if found := find(known, key):
            return found
        raise unknown(key, known)


def _relabelled(by_label: Mapping[int, str], targets: dict[int, int]) -> dict[int, str]:
    return {targets[label]: value for label, value in by_label.items() if label in targets}


def _other_labels(only_label: int | None, protocol: Protocol) -> tuple[int, ...]:
    """The further numbers by which an option may mean a source's only structure: 1 and white stand for each other."""
    if only_label is None or protocol.mapping:
        return ()
    return tuple(label for label in (1, *WHITES) if label != only_label and label not in protocol.ignore)


def _chosen(protocol: Protocol, resolve: Callable[[Key], Structure], notes: list[str]) -> list[Structure]:
    """The structures that the protocol chooses. One that this case lacks is only noted, unless it has none of them."""
    found = []
    lacking = {}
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
    """One side with the names that the protocol gives its labels."""
    if protocol.binary:  # Results of formats 1 and 2 call their one structure label 1.
        masks = {}
        if side.masks:
            masks[1] = Mask.union(side.masks.values(), side.order)
        side = replace(side, masks=masks, only_label=1)
    if protocol.names and not side.names:  # A table names only the labels of a file that has no names of its own.
        side = replace(side, names=dict(protocol.names))
    if protocol.aliases:
        side = with_aliases(side, protocol.aliases)
    return side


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
