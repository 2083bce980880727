"""What a protocol says of how one structure is scored."""

from functools import lru_cache

from ..geometry.grid import Grid
from ..masks.structure import Structure, find
from ..options import Protocol
from ..scores.catalog import Metric, find_metric, structure_metrics
from ..scores.comparison import Comparison
from ..scores.lesions import find_rule
from ..surfaces.conventions import find_convention
from ..surfaces.devices import find_device


def chosen_metrics(protocol: Protocol) -> list[Metric]:
    """The protocol's metrics of structures. It raises on a wrong name, so call it before any file is read."""
    find_convention(protocol.convention)
    find_rule(protocol.lesion_rule)
    if protocol.device:
        find_device(protocol.device)
    keys: list[str] = []
    for key in protocol.metrics:
        if key == "all":
            keys += [metric.key for metric in structure_metrics()]
        else:
            keys.append(key)
    return list(_of_structures(tuple(keys)))


@lru_cache(maxsize=64)
def _of_structures(keys: tuple[str, ...]) -> tuple[Metric, ...]:
    return tuple({one.key: one for one in map(find_metric, keys) if not one.is_of_pair}.values())


class Scorer:
    """Scores structures under one protocol."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.metrics = chosen_metrics(protocol)

    def compare(self, structure: Structure, grid: Grid, ignored: int) -> Comparison:
        return Comparison(
            structure.reference,
            structure.prediction,
            grid,
            find_convention(self.protocol.convention),
            ignored=ignored,
            lesion_rule=find_rule(self.protocol.lesion_rule),
            device=self.protocol.device,
            slices=structure.slices,
            objects=structure.objects,
        )

    def tolerance(self, structure: Structure) -> float:
        own = (value for key, value in self.protocol.tolerances if find([structure], key))
        return next(own, self.protocol.tolerance)

    def values(self, comparison: Comparison, tolerance: float) -> list[float]:
        return [metric.score(comparison, tolerance) for metric in self.metrics]
