"""A volume's values, as an array or as runs. Each is made from the other when it is first asked for."""

import math
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from ...kernels import scan
from ...kernels.lazy import lazy
from ...masks.mask import Mask, ValueRuns

_SAMPLE = 30_000  # Voxels. Enough to meet a soft edge, and few enough to cost nothing.
_PIECE = 1 << 21  # Bytes, which stay in the cache until they are scanned. With fewer, threads queue for the GIL.
_SHORTEST_RUNS = 16  # Voxels, on average. With shorter ones, the runs would take as much room as the array.


@dataclass(frozen=True, eq=False)
class Voxels:
    """The values of a volume with three axes, whether they were ``given`` as an array or as runs."""

    given: np.ndarray | ValueRuns

    @property
    def shape(self) -> tuple[int, ...]:
        return self.given.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        """A single slice counts as 2D."""
        return 2 if 1 in self.shape else 3

    @property
    def _stored(self) -> np.ndarray:
        """Each voxel's value, or each run's."""
        if isinstance(self.given, ValueRuns):
            return self.given.values
        return self.given

    @property
    def is_floating(self) -> bool:
        return self._stored.dtype.kind == "f"

    @lazy
    def runs(self) -> ValueRuns:
        if isinstance(self.given, ValueRuns):
            return self.given
        if self.given.dtype == np.float16:
            return ValueRuns.scan(self.given.astype(np.float32))
        return ValueRuns.scan(self.given)

    @lazy
    def whole_runs(self) -> ValueRuns:
        """The runs, with each value rounded."""
        if self.runs.values.dtype.kind != "f":
            return self.runs
        return replace(self.runs, values=np.rint(self.runs.values))

    @lazy
    def masks(self) -> dict[int, Mask]:
        """A mask for each whole number but 0."""
        return self.whole_runs.by_value()

    @property
    def array(self) -> np.ndarray:
        if not isinstance(self.given, ValueRuns):
            return self.given
        runs = self.given
        flat = runs.values.repeat(np.diff(runs.starts))
        return flat.reshape(np.take(runs.shape, runs.order)).transpose(np.argsort(runs.order))

    def sample(self) -> np.ndarray:
        """Values from all over it, without a pass over it."""
        if isinstance(self.given, ValueRuns):
            return self.given.values[:: len(self.given.values) // _SAMPLE + 1]
        step = int((self.size / _SAMPLE) ** (1 / self.ndim)) + 1
        return self.given[::step, ::step, ::step]

    def extremes(self) -> tuple[float, float]:
        return float(self._stored.min()), float(self._stored.max())

    def cut(self, level: float) -> Mask:
        """The voxels at or above a level."""
        if isinstance(self.given, ValueRuns):
            is_above = replace(self.given, values=self.given.values >= level)
            return is_above.by_value().get(1, Mask.empty(is_above.order))
        return Mask.from_array(self.given >= level)


def runs_of_stream(stream: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> ValueRuns | None:
    """The runs of an array whose first axis is the fastest, read piece by piece so that it is never held whole.

    None if the stream ends early, or if the runs are too short for a label map.
    """
    width = dtype.itemsize
    total = int(np.prod(shape))
    buffer = np.empty(width + _PIECE, np.uint8)  # Its first item is the last one of the piece before.
    read_only = buffer.view()
    read_only.flags.writeable = False
    if stream.readinto(buffer[:width]) < width:  # type: ignore[attr-defined]
        return None
    starts = [np.zeros(1, np.int64)]
    value_bytes = [buffer[:width].copy()]
    run_count = 1
    done = 1
    while done < total:
        length = min(total - done, _PIECE // width)
        if stream.readinto(buffer[width : width * (length + 1)]) < width * length:  # type: ignore[attr-defined]
            return None
        places, changed = scan.changes(read_only, width.bit_length() - 1, 1, length + 1)
        if len(places):
            starts.append(places + (done - 1))
            value_bytes.append(changed.copy())
            run_count += len(places)
            if run_count * _SHORTEST_RUNS > total:
                return None
        buffer[:width] = buffer[width * length : width * (length + 1)]
        done += length
    values = np.concatenate(value_bytes).view(dtype).astype(dtype.newbyteorder("="), copy=False)
    return ValueRuns(np.concatenate([*starts, [total]]), values, shape, (2, 1, 0))
