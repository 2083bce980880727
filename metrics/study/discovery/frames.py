"""A case for each time point."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, listed
from ...io.frames import count_frames, has_fourth_axis
from ...kernels.pool import parallel_map
from ...options import Protocol
from ..study import CaseFiles


def with_time_axis(cases: Sequence[CaseFiles], protocol: Protocol) -> Protocol:
    """Where frames were asked for and nothing has a fourth axis, the cases are 2D and the third is time."""
    if not protocol.frames:
        return protocol
    predictions = [given["prediction"] for given in cases[0].methods.values() if given]
    sources = [*(case.shared["reference"] for case in cases), *predictions]
    if any(has_fourth_axis(source, protocol) for source in sources):
        return protocol
    return protocol.under(has_flat_frames=True)


def by_frame(cases: Sequence[CaseFiles], protocol: Protocol) -> tuple[tuple[CaseFiles, ...], tuple[str, ...]]:
    """With a remark on the series that lack a chosen frame.

    Unless frames were asked for, the other references are looked into only if the first or the last has any.
    """

    def count(case: CaseFiles) -> int:
        reference = case.shared["reference"]
        return count_frames(reference, as_series) if isinstance(reference, Path) else 0

    as_series = protocol
    if not (protocol.frames or count(cases[0]) or count(cases[-1])):
        return tuple(cases), ()
    as_series = protocol.under(frames="all")  # A series of one structure would by itself be taken for channels.
    counts = parallel_map(count, cases)
    found = [frame for case, number in zip(cases, counts, strict=True) for frame in _frames(case, number, protocol)]
    if not (any(counts) and found):
        wanted = "time points" if not any(counts) else f"frame {listed(protocol.frames)}"
        raise InputError(f"No reference has {wanted}.", fix="Frames are counted from 0, along the last axis.")
    last = max(protocol.frames) if isinstance(protocol.frames, tuple) and protocol.frames else 0
    short = [case.name for case, number in zip(cases, counts, strict=True) if 0 < number <= last]
    return tuple(found), (f"There is no frame {last} to score in {listed(short)}.",) if short else ()


def _frames(case: CaseFiles, count: int, protocol: Protocol) -> list[CaseFiles]:
    if not count:
        return [case]
    wanted = [frame for frame in range(count) if not isinstance(protocol.frames, tuple) or frame in protocol.frames]
    return [
        replace(
            case,
            name=f"{case.name} frame {frame:0{len(str(count - 1))}}",
            frame=frame,
            attributes={**case.attributes, "series": case.name, "frame": str(frame)},
        )
        for frame in wanted
    ]
