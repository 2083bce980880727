"""What several humans drew in one case: their masks on one grid, their consensus, and where they disagree."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from ..geometry.grid import Grid
from ..kernels.lazy import lazy
from ..masks.consensus import consensus
from ..masks.mask import Mask
from ..masks.structure import Structure
from ..options import Key, Protocol
from .common_slices import on_common_slices

FIRST = ""  # Among the humans, the one who drew the reference.

Drawn = Mapping[Key, Structure]  # One side's structures by name or label, each with that side as its prediction.


@dataclass(frozen=True, eq=False)
class Panel:
    """The ``humans`` of one case, by name. ``ignored`` counts the voxels that the reference leaves out."""

    grid: Grid
    humans: Mapping[str, Drawn]
    protocol: Protocol
    empty: Mask
    ignored: int

    def masks(self, key: Key, humans: Collection[str]) -> list[Mask]:
        return [self._mask(self.humans[name], key) for name in humans]

    def _mask(self, drawn: Drawn, key: Key) -> Mask:
        return drawn[key].prediction if key in drawn else self.empty

    def others(self, human: str | None) -> list[str]:
        return [name for name in self.humans if name != human]

    @lazy
    def _agreed(self) -> dict[tuple[Key, str | None], Mask]:
        return {}

    def agreed(self, key: Key, without: str | None) -> Mask:
        """The consensus, of all the humans or of all but one."""
        if (key, without) not in self._agreed:
            masks = self.masks(key, self.others(without))
            self._agreed[key, without] = consensus(masks, self.protocol.consensus, self.grid.size)
        return self._agreed[key, without]

    def agreed_on(self, without: str | None) -> Drawn:
        """The consensus on every structure that any of them drew. The earliest human's name and colour are kept."""
        every = {key: one for name in self.others(without)[::-1] for key, one in self.humans[name].items()}
        return {key: replace(one, prediction=self.agreed(key, without)) for key, one in every.items()}

    def disputed(self, key: Key, without: str | None) -> Mask:
        """The voxels that some of the humans drew, and some did not."""
        masks = self.masks(key, self.others(without))
        return Mask.union(masks, self.empty.order) - reduce(and_, masks)

    def paired(self, reference: Drawn, prediction: Drawn) -> list[Structure]:
        """Any two sides, as the structures that scoring one against the other would have."""
        structures = []
        only_predicted = {key: structure for key, structure in prediction.items() if key not in reference}
        for key, structure in {**reference, **only_predicted}.items():
            in_reference = self._mask(reference, key)
            in_prediction = self._mask(prediction, key)
            was_asked_for = self.protocol.labels or isinstance(structure.label, str)  # Such a label is a region's.
            if not (in_reference or in_prediction or was_asked_for):
                continue
            objects = None
            if structure.objects:
                objects = (_objects(reference, key), _objects(prediction, key))
            structures.append(
                replace(structure, reference=in_reference, prediction=in_prediction, slices=None, objects=objects)
            )
        if self.protocol.common_slices:
            return on_common_slices(structures, self.protocol.common_slices, self.grid, [])
        return structures


def _objects(drawn: Drawn, key: Key) -> Mapping[int, Mask]:
    structure = drawn.get(key)
    if not (structure and structure.objects):
        return {}
    _, of_prediction = structure.objects
    return of_prediction


def key_of(structure: Structure) -> Key:
    """Its name if it has one, since structures that only one file has may be given the same number."""
    return structure.name or structure.label
