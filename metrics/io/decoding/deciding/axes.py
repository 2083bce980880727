"""Deciding what a source's axes are: which of them is channels, and how the rest lie."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....options import Protocol
from ..channels import FEW_CHANNELS
from ..evidence import Evidence, Look
from .pool import Doubt, is_outvoted

_OPEN = "open"  # A file has channels, at either end.
_SILENT = "silent"  # It would serve with channels or without.


class Beside(NamedTuple):
    """A file, with the shape of its reference's space, if that is known, and whether a header places that."""

    file: Evidence
    space: tuple[int, ...] = ()
    has_header: bool = False


def space_of(file: Evidence, channel_axis: int | None) -> tuple[int, ...]:
    """Without the axes of length 1."""
    shape = file.shape
    if channel_axis is not None and file.end(channel_axis):
        shape = shape[1:] if channel_axis == 0 else shape[:-1]
    return tuple(length for length in shape if length > 1)


def _shortest(file: Evidence) -> list[int]:
    return [end.axis for end in file.ends if file.shape[end.axis] < min(space_of(file, end.axis), default=0)]


def space_shown_by(other: Evidence, reference: Evidence) -> tuple[int, ...]:
    """The plane that a reference of three axes must lie in, if the file beside it shows one.

    An empty one-hot slice is also a volume with a sheet across it, until the other side has channels too.
    """
    if len(space := space_of(other, None)) == 2:
        return space
    if len(space) == 3 and any(end.sum_to_one for end in reference.ends):
        for end in other.ends:
            if end.axis in _shortest(other) and (end.sum_to_one or other.look is not Look.WHOLE):
                return space_of(other, end.axis)
    return ()


def _vote(file: Evidence, space: tuple[int, ...], protocol: Protocol) -> int | str | None:
    """The axis that one file takes for channels, if any."""
    if not file.ends:
        return None
    axes, chosen = [end.axis for end in file.ends], protocol.channel_axis
    is_flat = len(protocol.spacing or ()) == 2
    if file.has_channels and len(axes) == 1:
        return axes[0]
    if not (file.has_channels or is_flat or len(space) == 2):
        return None if space else _vote_of_a_volume(file, chosen)
    if chosen in axes:
        return chosen
    fitting = [axis for axis in axes if space_of(file, axis) == space]
    reversed_fitting = [axis for axis in axes if space_of(file, axis) == space[::-1]]
    summing = [end.axis for end in file.ends if end.sum_to_one]
    if not (file.has_channels or is_flat or fitting or summing):
        return None
    by_header = [-1] if file.has_header else []
    for candidates in (fitting, reversed_fitting, summing, by_header, _shortest(file)):
        if len(candidates) == 1:
            return candidates[0]
    return _OPEN


def _vote_of_a_volume(file: Evidence, chosen: int | None) -> int | str | None:
    """Three axes are a volume, unless they are asked to be channels or plainly are."""
    if chosen is not None and file.end(chosen) and (file.is_picture or file.shape[chosen] <= FEW_CHANNELS):
        return chosen
    for end in file.ends:
        if end.sum_to_one and end.axis in _shortest(file):
            return _SILENT if end.only_first_is_used else end.axis  # A flat sheet across a volume also sums to one.
    return None


def decide_channel_axis(files: Sequence[Beside], protocol: Protocol) -> int | None:
    votes = [_vote(one.file, one.space, protocol) for one in files]
    votes = [_SILENT if vote is None and one.file.is_blank else vote for one, vote in zip(files, votes, strict=True)]
    counts = Counter(vote for vote in votes if vote not in (_OPEN, _SILENT))
    if not counts and _OPEN in votes:
        fix = "Say which."
        remedies = {"channel_axis": "first"}, {"channel_axis": "last"}
        what = "channels that could be on the first axis or on the last"
        raise Doubt((one.file for one in files), what, fix, *remedies)
    if not counts:
        return None
    axis = min(counts, key=lambda vote: (-counts[vote], vote is not None, vote))
    assert not isinstance(axis, str)
    odd = [one.file for one, vote in zip(files, votes, strict=True) if vote in counts and vote != axis]
    if odd and not is_outvoted(len(odd), counts[axis]):
        fix = "Save all in one way, or say where the channels are."
        raise Doubt(odd, "channels where the other files have none", fix, {"channel_axis": None})
    return axis


def decide_axis_order(files: Sequence[Beside], channel_axis: int | None, protocol: Protocol) -> str | None:
    """Where no two headers place the sides, their shapes may show that one has its axes in reverse order."""
    if protocol.axis_order:
        return protocol.axis_order
    unplaced = [one for one in files if one.space and not (one.has_header and one.file.has_header)]
    same = [one for one in unplaced if space_of(one.file, channel_axis) == one.space != one.space[::-1]]
    turned = [one for one in unplaced if space_of(one.file, channel_axis) == one.space[::-1] != one.space]
    if same:
        is_picture = any(one.file.is_picture and one.has_header for one in same)
        return "same" if is_picture and not turned else None
    if any(one.file.may_be_reversed and one.has_header for one in unplaced):
        return "reversed"
    if any(one.file.is_picture and one.has_header for one in turned):
        return "reversed"  # Tools disagree on whether a picture's rows or its columns are a volume file's first axis.
    if turned and not any(one.file.has_header for one in turned):
        what = "axes that look transposed, and no header accounts for it"
        fix = "SimpleITK's arrays are z, y, x, and nibabel's are x, y, z. If that is the cause, say so."
        raise Doubt((one.file for one in turned), what, fix, {"axis_order": "reversed"})
    return None
