"""Deciding what a source's axes are: which of them is channels, and how the rest lie."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from ....options import Protocol
from ..channels import FEW_CHANNELS
from ..evidence import Evidence, Look, without_end
from .pool import Doubt, is_outvoted


class _Abstention(Enum):
    """Why a file votes neither for an axis of channels nor for having none."""

    OPEN = auto()  # It has channels, at either end.
    SILENT = auto()  # It would serve with channels or without.


Vote = int | _Abstention | None  # The axis of channels, or None for no channels.


class Beside(NamedTuple):
    """A file, with the shape of its reference's space, if that is known, and whether a header places that."""

    file: Evidence
    space: tuple[int, ...] = ()
    has_header: bool = False


def space_of(file: Evidence, channel_axis: int | None) -> tuple[int, ...]:
    """A file's shape in space: without its channels, and without axes of length 1."""
    shape = file.shape
    if channel_axis is not None and file.end(channel_axis):
        shape = without_end(shape, channel_axis)
    return tuple(length for length in shape if length > 1)


def _shortest(file: Evidence) -> list[int]:
    """The ends of a file that are shorter than every other axis, as channels usually are."""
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


def _vote(beside: Beside, protocol: Protocol) -> Vote:
    """The axis that one file takes for channels, if any."""
    vote = _vote_by_shape(beside.file, beside.space, protocol)
    if vote is None and beside.file.is_blank:
        return _Abstention.SILENT
    return vote


def _vote_by_shape(file: Evidence, space: tuple[int, ...], protocol: Protocol) -> Vote:
    axes = [end.axis for end in file.ends]
    if not axes:
        return None
    if file.has_channels and len(axes) == 1:
        return axes[0]
    needs_channels = file.has_channels or len(protocol.spacing or ()) == 2
    if not needs_channels and not space:
        return _vote_of_a_volume(file, protocol.channel_axis)
    if not needs_channels and len(space) != 2:
        return None
    if protocol.channel_axis in axes:
        return protocol.channel_axis
    return _vote_by_signs(file, space, needs_channels=needs_channels)


def _vote_by_signs(file: Evidence, space: tuple[int, ...], *, needs_channels: bool) -> Vote:
    """The first sign that points to just one end decides. The reference's space is the surest."""
    axes = [end.axis for end in file.ends]
    fitting = [axis for axis in axes if space_of(file, axis) == space]
    reversed_fitting = [axis for axis in axes if space_of(file, axis) == space[::-1]]
    summing = [end.axis for end in file.ends if end.sum_to_one]
    if not (needs_channels or fitting or summing):
        return None
    by_header = [-1] if file.has_header else []
    for candidates in (fitting, reversed_fitting, summing, by_header, _shortest(file)):
        if len(candidates) == 1:
            return candidates[0]
    return _Abstention.OPEN


def _vote_of_a_volume(file: Evidence, chosen: int | None) -> Vote:
    """Three axes are a volume, unless they are asked to be channels or plainly are."""
    if chosen is not None and file.end(chosen) and (file.is_picture or file.shape[chosen] <= FEW_CHANNELS):
        return chosen
    for end in file.ends:
        if end.sum_to_one and end.axis in _shortest(file):
            if end.only_first_is_used:  # A flat sheet across a volume also sums to one.
                return _Abstention.SILENT
            return end.axis
    return None


def decide_channel_axis(files: Sequence[Beside], protocol: Protocol) -> int | None:
    """The axis that most of a source's files take for channels, or None if they have none."""
    votes = [_vote(one, protocol) for one in files]
    counts = Counter(vote for vote in votes if not isinstance(vote, _Abstention))
    if not counts and _Abstention.OPEN in votes:
        what = "channels that could be on the first axis or on the last"
        remedies = [{"channel_axis": "first"}, {"channel_axis": "last"}]
        raise Doubt((one.file for one in files), what, "Say which.", *remedies)
    if not counts:
        return None
    # A tie goes to having no channels, and then to the last axis, whatever the order of the files.
    axis = min(counts, key=lambda vote: (-counts[vote], vote is not None, vote))
    odd = [one.file for one, vote in zip(files, votes, strict=True) if vote in counts and vote != axis]
    if odd and not is_outvoted(len(odd), counts[axis]):
        fix = "Save all in one way, or say where the channels are."
        raise Doubt(odd, "channels where the other files have none", fix, {"channel_axis": None})
    return axis


def decide_axis_order(files: Sequence[Beside], channel_axis: int | None, protocol: Protocol) -> str | None:
    """Whether a source's axes are the reference's in the "same" or "reversed" order, if that needs saying.

    Where no two headers place the sides, their shapes may show it.
    """
    if protocol.axis_order:
        return protocol.axis_order
    unplaced = [one for one in files if one.space and not (one.has_header and one.file.has_header)]
    same, turned = _in_same_and_reverse_order(unplaced, channel_axis)
    if same:
        if _has_picture_beside_header(same) and not turned:
            return "same"
        return None
    if any(one.file.may_be_reversed and one.has_header for one in unplaced):
        return "reversed"
    if _has_picture_beside_header(turned):
        return "reversed"
    if turned and not any(one.file.has_header for one in turned):
        what = "axes that look transposed, and no header accounts for it"
        fix = "SimpleITK's arrays are z, y, x, and nibabel's are x, y, z. If that is the cause, say so."
        raise Doubt((one.file for one in turned), what, fix, {"axis_order": "reversed"})
    return None


def _in_same_and_reverse_order(files: Sequence[Beside], channel_axis: int | None) -> tuple[list[Beside], list[Beside]]:
    """The files with their reference's shape, and those with its reverse. A symmetric shape shows nothing."""
    telling = [one for one in files if one.space != one.space[::-1]]
    same = [one for one in telling if space_of(one.file, channel_axis) == one.space]
    turned = [one for one in telling if space_of(one.file, channel_axis) == one.space[::-1]]
    return same, turned


def _has_picture_beside_header(files: Sequence[Beside]) -> bool:
    """Tools disagree on whether a picture's rows or its columns are a volume file's first axis."""
    return any(one.file.is_picture and one.has_header for one in files)
