"""Splitting a series in time into a case for each time point."""

import re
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
    """A case for each chosen time point, and a remark on the series that are too short.

    Opening every reference is slow. So unless frames were asked for, it is done only if the first or last has any.
    """
    if not (protocol.frames or _count(cases[0], protocol) or _count(cases[-1], protocol)):
        return tuple(cases), ()
    as_series = protocol.under(frames="all")  # A series of one structure would by itself be taken for channels.
    counts = parallel_map(lambda case: _count(case, as_series), cases)
    chosen = protocol.frames if isinstance(protocol.frames, tuple) else None
    found = [frame for case, count in zip(cases, counts, strict=True) for frame in _frames(case, count, chosen)]
    if not (any(counts) and found):
        wanted = f"frame {listed(protocol.frames)}" if any(counts) else "time points"
        raise InputError(f"No reference has {wanted}.", fix="Frames are counted from 0, along the last axis.")
    last = max(chosen or (), default=0)
    if short := [case.name for case, count in zip(cases, counts, strict=True) if 0 < count <= last]:
        return tuple(found), (f"There is no frame {last} to score in {listed(short)}.",)
    return tuple(found), ()


def at_one_frame(case: CaseFiles, protocol: Protocol) -> CaseFiles:
    """The case at the chosen time point, where it cannot become a cohort."""
    if not protocol.frames:
        return case
    if protocol.frames == "all" or len(protocol.frames) > 1:
        raise InputError(
            "Several time points are several cases.", "Choose one, or score the files as a cohort.", [{"frames": 0}]
        )
    return replace(case, frame=protocol.frames[0])


def _count(case: CaseFiles, protocol: Protocol) -> int:
    reference = case.shared["reference"]
    if not isinstance(reference, Path):
        return 0
    return count_frames(reference, protocol)


def _frames(case: CaseFiles, count: int, chosen: tuple[int, ...] | None) -> list[CaseFiles]:
    if not count:
        return [case]
    digits = len(str(count - 1))
    return [
        replace(
            case,
            name=f"{case.name} frame {frame:0{digits}}",
            frame=frame,
            attributes={**case.attributes, "series": case.name, "frame": str(frame)},
        )
        for frame in range(count)
        if chosen is None or frame in chosen
    ]


def series_of(typed: str) -> str:
    """The series of a case that the user typed as ``NAME frame 3``. Cases are chosen before any frame is counted."""
    return re.sub(r" frame \d+$", "", typed)
