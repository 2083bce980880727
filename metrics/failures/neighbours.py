"""Which other structure some wrong voxels were taken for, or really are."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..kernels.lazy import lazy
from ..masks.mask import Mask
from ..masks.overlaps import MaskIndex
from ..masks.structure import Structure

CONFUSED_SHARE = 0.5  # A region is put down to another structure only if that accounts for most of it.


@dataclass(frozen=True, eq=False)
class Neighbours:
    """All the structures of one prediction."""

    structures: Sequence[Structure]

    @lazy
    def _lacking(self) -> MaskIndex:
        return MaskIndex.of([one.reference - one.prediction for one in self.structures])

    @lazy
    def _excess(self) -> MaskIndex:
        return MaskIndex.of([one.prediction - one.reference for one in self.structures])

    def holding(self, wrong: Mask, too_large: bool) -> Structure | None:
        """What one structure has too much of, another lacks; and the reverse."""
        counts = (self._lacking if too_large else self._excess).shared_with([wrong])
        majority = CONFUSED_SHARE * wrong.size
        holders = [owner for (_, owner), count in counts.items() if count > majority]
        return self.structures[min(holders)] if holders else None
