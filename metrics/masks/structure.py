"""A structure as both sides have it, and finding one by its label or name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError, listed
from ..options import Key, as_key, plain_name
from .mask import Mask
from .slices import Slices

Objects = tuple[Mapping[int, Mask], Mapping[int, Mask]]
SPELLINGS: tuple[Callable[[str], str], ...] = (str, str.casefold, plain_name)  # From the strictest.


@dataclass(frozen=True, eq=False)
class Structure:
    """One row of a score table: a label, or a region whose label reads like ``1+2+4``.

    One that was cut to its common ``slices`` has no surface at their ends. Where labels are ``objects``, these are the
    reference's and the prediction's, by label. A source's only structure is also found by its ``other_labels``.
    """

    label: Key
    name: str
    reference: Mask
    prediction: Mask
    colour: str = ""
    slices: Slices | None = None
    objects: Objects | None = None
    other_labels: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        return self.name or f"label {self.label}"


def find(structures: Sequence[Structure], key: Key) -> Structure | None:
    """By label, by name, or by name without case and separators."""
    key = as_key(key)
    exact = next((structure for structure in structures if key in (structure.label, structure.name)), None)
    if exact:
        return exact
    if isinstance(key, int):
        return next((structure for structure in structures if key in structure.other_labels), None)
    titles = {number: structure.title for number, structure in enumerate(structures)}
    return next((structures[number] for number in called(key, titles)), None)


def called(name: str, names: Mapping[int, str]) -> list[int]:
    """The keys that have this name, in the strictest spelling in which any has it."""
    for spell in SPELLINGS:
        found = [key for key, other in names.items() if spell(other) == spell(name)]
        if len({names[key] for key in found}) > 1:
            raise InputError(f"{name} could be {listed(names[key] for key in found)}.", fix="Spell it exactly.")
        if found:
            return found
    return []


def unknown(key: Key, structures: Sequence[Structure]) -> InputError:
    known = (f"{structure.label} {structure.name}".strip() for structure in structures)
    return InputError(f"There is no structure {key}.", fix=f"The structures are: {listed(known, 20) or 'none'}.")
