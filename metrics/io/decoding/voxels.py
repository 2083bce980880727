"""A volume's values, as an array or as runs. Each is made from the other when it is first asked for."""

from dataclasses import dataclass
from typing import IO

import numpy as np

from ...kernels import scan
from ...kernels.lazy import lazy
from ...masks.mask import ValueRuns

_PIECE = 1 << 21  # Bytes, which stay in the cache until they are scanned. With fewer, threads queue for the GIL.
_SHORTEST_RUNS = 16  # Voxels, on average. With shorter ones, the runs would take as much room as the array.


@dataclass(frozen=True, eq=False)
class Voxels:
    """It has three axes."""

    given: np.ndarray | ValueRuns

    @property
    def shape(self) -> tuple[int, ...]:
        return self.given.shape

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def dtype(self) -> np.dtype:
        return self.given.values.dtype if isinstance(self.given, ValueRuns) else self.given.dtype

    @lazy
    def runs(self) -> ValueRuns:
        return self.given if isinstance(self.given, ValueRuns) else ValueRuns.scan(self.given)

    @lazy
    def array(self) -> np.ndarray:
        if not isinstance(runs := self.given, ValueRuns):
            return runs
        flat = runs.values.repeat(np.diff(runs.starts))
        return flat.reshape(np.take(runs.shape, runs.order)).transpose(np.argsort(runs.order))

    def every(self, step: int) -> np.ndarray:
        """The values of every so many voxels along each axis."""
        if not isinstance(runs := self.given, ValueRuns):
            return runs[::step, ::step, ::step]
        shape = np.take(runs.shape, runs.order)
        places = np.ravel_multi_index(np.ix_(*(np.arange(0, length, step) for length in shape)), tuple(shape))
        return runs.values[np.searchsorted(runs.starts, places, side="right") - 1]


def runs_of_stream(stream: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> ValueRuns | None:
    """Of an array whose first axis is the fastest, without holding it. None if it is cut short, or no label map."""
    width, total = dtype.itemsize, int(np.prod(shape))
    buffer = np.empty(width + _PIECE, np.uint8)  # Its first item is the last one of the piece before.
    fixed = buffer.view()
    fixed.flags.writeable = False
    if stream.readinto(buffer[:width]) < width:  # type: ignore[attr-defined]
        return None
    starts, items, done, count = [np.zeros(1, np.int64)], [buffer[:width].copy()], 1, 1
    while done < total:
        length = min(total - done, _PIECE // width)
        if stream.readinto(buffer[width : width * (length + 1)]) < width * length:  # type: ignore[attr-defined]
            return None
        places, raw = scan.changes(fixed, width.bit_length() - 1, 1, length + 1)
        if len(places):
            starts.append(places + (done - 1))
            items.append(raw.copy())
            if (count := count + len(places)) * _SHORTEST_RUNS > total:
                return None
        buffer[:width] = buffer[width * length : width * (length + 1)]
        done += length
    values = np.concatenate(items).view(dtype).astype(dtype.newbyteorder("="), copy=False)
    return ValueRuns(np.concatenate([*starts, [total]]), values, shape, (2, 1, 0))
