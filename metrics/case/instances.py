"""Two label maps as sets of objects, whose numbers mean nothing to the other side."""

from collections.abc import Collection

from ..errors import InputError, listed
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..masks.structure import Structure
from ..options import Key, Protocol

OBJECTS = "objects"


def as_objects(reference: Segmentation, prediction: Segmentation, protocol: Protocol) -> tuple[list[Structure], Mask]:
    """The structures to score, and the ignored voxels. One structure has all objects, and each region has its own."""
    order = reference.order
    ignored = Mask.union((mask for label, mask in reference.masks.items() if label in protocol.ignore), order)

    def objects(side: Segmentation, labels: Collection[Key] | None) -> tuple[dict[int, Mask], Mask]:
        chosen = {label: mask for label, mask in side.masks.items() if labels is None or label in labels}
        if ignored:
            chosen = {label: mask - ignored for label, mask in chosen.items()}
        found = {label: mask for label, mask in chosen.items() if mask}
        whole = Mask.union(found.values(), order)
        if whole.size != sum(mask.size for mask in found.values()):
            raise InputError(f"Structures of {side.name} overlap, so they cannot be taken for objects.")
        return found, whole

    groups: dict[Key, Collection[Key] | None] = {OBJECTS: None, **{name: set(keys) for name, keys in protocol.regions}}
    if unknown := [key for key in protocol.labels if key not in groups]:
        raise InputError(
            f"Objects are matched whatever their numbers, so {listed(unknown)} cannot be chosen.",
            "Make a region of the labels that a kind of object may have, and choose that.",
            [{"regions": None}],
        )
    structures = []
    for name in protocol.labels or groups:
        reference_objects, reference_mask = objects(reference, groups[name])
        prediction_objects, prediction_mask = objects(prediction, groups[name])
        both = (reference_objects, prediction_objects)
        structures.append(Structure(name, str(name), reference_mask, prediction_mask, objects=both))
    return structures, ignored
