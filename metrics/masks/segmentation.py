"""A set of named structures on a grid. They may overlap."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..geometry.grid import Grid
from ..geometry.placement import Placement
from ..geometry.resampling import Deformation, resample
from .mask import Mask, Order, ValueRuns, paint


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What one file, array or folder holds.

    ``names`` may name labels that have no mask. ``numbered`` is false where the labels are only serial
    numbers, which mean nothing to another file. ``cropped`` marks formats that store just a box around
    their structures. ``threshold`` is the level at which its scores were cut, if it held scores.
    ``background`` is the stored value that belongs to no structure. The labels of a colour picture are its colours,
    and a ``palette`` gives the colour of each label of an indexed one. ``guessed_slices`` are the slices that a file
    stores, if it leaves open whether there are others between them. A reference that ``keeps_unit`` stays in pixels
    beside a TIFF with a voxel size. One that ``has_two_axes`` was stored as a plane, and not as a single slice.
    ``only_label`` is that of the one structure that all files of its source hold. ``axis_order`` says how a
    prediction's axes lie on the reference's, if that was decided.
    """

    name: str
    grid: Grid
    order: Order
    masks: Mapping[int, Mask]
    names: Mapping[int, str] = field(default_factory=dict)
    colours: Mapping[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    threshold: float | None = None
    numbered: bool = True
    cropped: bool = False
    is_picture: bool = False
    frame_of_reference: str = ""
    background: int = 0
    guessed_slices: tuple[int, ...] = ()
    keeps_unit: bool = False
    has_two_axes: bool = False
    is_colour: bool = False
    palette: Mapping[int, int] = field(default_factory=dict)
    only_label: int | None = None
    axis_order: str | None = None

    def noted(self, *notes: str) -> "Segmentation":
        return replace(self, notes=self.notes + notes)

    def unlabelled(self) -> Mask:
        return Mask.full(self.grid.shape, self.order) - Mask.union(self.masks.values(), self.order)

    def placed(self, placement: Placement, grid: Grid, order: Order) -> "Segmentation":
        """The same voxels under another grid's indices."""

        def move(mask: Mask) -> Mask:
            if placement.turns or order != self.order:
                return mask.reoriented(placement.axes, placement.signs, placement.offset, order)
            return mask.moved(placement.offset) if placement.offset.any() else mask

        masks = {label: move(mask) for label, mask in self.masks.items()}
        return replace(self, grid=grid, order=order, masks=masks)

    def resampled(self, grid: Grid, order: Order, deformation: Deformation | None = None) -> "Segmentation":
        """Pulled onto another grid by nearest neighbour, through a transform if one is given."""
        masks: dict[int, Mask] = {}
        for labels in self._layers():
            codes = [(self.masks[label], code) for code, label in enumerate(labels, 1)]
            layer = paint(codes, self.order, (0, 0, 0), self.grid.shape)
            found = ValueRuns.scan(resample(layer, self.grid, grid, linear=False, deformation=deformation))
            pulled = found.by_value()
            masks |= {
                label: pulled.get(code, Mask.empty(order)).reordered(order) for code, label in enumerate(labels, 1)
            }
        return replace(self, grid=grid, order=order, masks={label: masks[label] for label in self.masks})

    def _layers(self) -> Iterator[list[int]]:
        """Groups of labels that do not overlap. A plain label map is one group."""
        left = list(self.masks)
        if Mask.union(self.masks.values(), self.order).size == sum(mask.size for mask in self.masks.values()):
            yield left
            return
        while left:
            taken, layer = Mask.empty(self.order), []
            for label in left:
                if not taken & self.masks[label]:
                    taken |= self.masks[label]
                    layer.append(label)
            left = sorted(set(left) - set(layer))
            yield layer
