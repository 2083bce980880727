"""Giving structures one name, however each file spells it."""

from collections.abc import Sequence
from dataclasses import replace

from ..masks.segmentation import Segmentation
from ..options import plain_name


def with_aliases(side: Segmentation, aliases: Sequence[tuple[str, Sequence[str]]]) -> Segmentation:
    """One side with each structure under its agreed name.

    Where a file has several spellings of one structure, the first of them that has voxels takes the name.
    """
    names = dict(side.names)
    notes = []
    labels_by_name: dict[str, list[int]] = {}
    for label, name in side.names.items():
        labels_by_name.setdefault(plain_name(name), []).append(label)
    for name, spellings in aliases:
        keys = dict.fromkeys(map(plain_name, (name, *spellings)))
        labels = [label for key in keys for label in labels_by_name.get(key, ())]
        if not labels:
            continue
        first, *others = sorted(labels, key=lambda label: not side.masks.get(label))
        names[first] = name
        for label in others:
            if plain_name(names[label]) == plain_name(name):
                names[label] += " (another)"
            if side.masks.get(label):
                notes.append(f"{side.name} has both {side.names[first]} and {side.names[label]}. The first is {name}.")
    return replace(side, names=names).noted(*notes)
