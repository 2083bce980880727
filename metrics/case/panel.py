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
    """``ignored`` counts the voxels that the reference leaves out."""

    grid: Grid
    humans: Mapping[str, Drawn]
    protocol: Protocol
    empty: Mask
    ignored: int

    def masks(self, key: Key, humans: Collection[str]) -> list[Mask]:
        return [self.humans[name][key].prediction if key in self.humans[name] else self.empty for name in humans]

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
        every = {key: one for name in self.others(without)[::-1] for key, one in self.humans[name].items()}
        return {key: replace(one, prediction=self.agreed(key, without)) for key, one in every.items()}

    def disputed(self, key: Key, without: str | None) -> Mask:
        """The voxels that some of the humans drew, and some did not."""
        masks = self.masks(key, self.others(without))
        return Mask.union(masks, self.empty.order) - reduce(and_, masks)

    def paired(self, reference: Drawn, prediction: Drawn) -> list[Structure]:
        """Any two sides, as the structures that scoring one against the other would have."""
        structures = []
        for key, one in {**reference, **prediction, **reference}.items():
            sides = [side.get(key) for side in (reference, prediction)]
            ours, theirs = (side.prediction if side else self.empty for side in sides)
            first, second = (side.objects[1] if side and side.objects else {} for side in sides)
            if ours or theirs or self.protocol.labels or isinstance(one.label, str):
                objects = one.objects and (first, second)
                structures.append(replace(one, reference=ours, prediction=theirs, slices=None, objects=objects))
        if self.protocol.common_slices:
            return on_common_slices(structures, self.protocol.common_slices, self.grid, [])
        return structures


def key_of(structure: Structure) -> Key:
    """Structures that only one file has may get the same number, but keep their names."""
    return structure.name or structure.label
