"""Deciding once how each source is read: from what its files state, then the options, then all the evidence."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ....options import Protocol
from ..evidence import Evidence, Look
from ..reading import REFERENCE, Reading, method_of, rater_of
from .axes import Beside, decide_axis_order, decide_channel_axis, space_of, space_shown_by
from .background import stored_as, usual_border
from .channels import decide_channels
from .kinds import decide_values
from .pool import Doubt, Pool
from .setting import Partner, Setting
from .structures import check_shared, labels_of

# One case's evidence by source. There is several where each structure has a file.
Files = tuple[Evidence, ...]
Seen = Mapping[str, Files]


class Decision(NamedTuple):
    """By source. If the references are in doubt, no other source is decided."""

    readings: dict[str, Reading]
    doubts: dict[str, Doubt]


def decide(cases: Sequence[Seen], protocol: Protocol, *, expects_logits: bool = False) -> Decision:
    """It depends on all the cases, and not on their order."""
    if len(cases) == 1:
        return _decide_for_one(tuple(cases[0].items()), protocol, expects_logits)
    return _decide(cases, protocol, expects_logits)


@lru_cache(maxsize=256)
def _decide_for_one(case: tuple[tuple[str, Files], ...], protocol: Protocol, expects_logits: bool) -> Decision:
    """In a loop over arrays, the same evidence comes again and again, and deciding takes a tenth of a small case."""
    return _decide([dict(case)], protocol, expects_logits)


def _decide(cases: Sequence[Seen], protocol: Protocol, expects_logits: bool) -> Decision:
    sources = dict.fromkeys(source for case in cases for source in case if source != REFERENCE)
    files = {source: [file for case in cases for file in case.get(source, ())] for source in (REFERENCE, *sources)}
    pools = {source: Pool([file for file in own if file.look is not Look.STATED]) for source, own in files.items()}
    decision = Decision({}, {})
    try:
        is_border_elsewhere = _check_background(pools, protocol)
        drawn = frozenset().union(*(pools[source].drawn for source in sources if pools[source].are_pictures))
        setting = Setting(protocol, None, drawn, is_border_elsewhere)
        reference = _as_a_human([one for case in cases for one in _references(case)], setting)
    except Doubt as doubt:
        decision.doubts[REFERENCE] = doubt.with_traceback(None)
        return decision
    decision.readings[REFERENCE] = reference

    partner = _partner(reference, files[REFERENCE], protocol)
    drawn = frozenset() if reference.is_colour or reference.level else partner.labels
    for source in sources:
        beside = [one for case in cases for one in _beside(case, source, reference)]
        try:
            if (method := method_of(source)) is None:
                own = protocol.under(mapping=None) if rater_of(source) else protocol
                reading = _as_a_human(beside, Setting(own, partner, drawn, is_border_elsewhere))
            else:
                own = protocol.of_method(method)
                is_its_own = own.background != protocol.background
                elsewhere = is_border_elsewhere and not is_its_own
                reading = _reading(beside, Setting(own, partner, drawn, elsewhere, expects_logits))
            decision.readings[source] = reading
        except Doubt as doubt:
            decision.doubts[source] = doubt.with_traceback(None)
    return decision


def _check_background(pools: Mapping[str, Pool], protocol: Protocol) -> bool:
    """Whether the background that was given surrounds the files of some source. It must occur in one."""
    if not protocol.background:
        return False
    is_found = is_border = False
    for pool in pools.values():
        as_colours = any(file.is_colour for file in pool.files)
        if (stored := stored_as(protocol.background, pool, as_colours=as_colours)) is not None:
            is_found = True
            is_border |= stored == usual_border(pool, as_colours=as_colours)
    if not is_found:
        what = f"other values. Neither side has the background value {protocol.background}"
        raise Doubt(pools[REFERENCE].files, what, "Give the value that they have.", {"background": None})
    return is_border


def _references(case: Seen) -> list[Beside]:
    others = [own[0] for source, own in sorted(case.items()) if source != REFERENCE]

    def plane(file: Evidence) -> tuple[int, ...]:
        may_be_a_volume = file.ends and not file.has_channels
        planes = (space_shown_by(other, file) for other in others if may_be_a_volume)
        return next((one for one in planes if any(one == space_of(file, end.axis) for end in file.ends)), ())

    return [Beside(file, plane(file)) for file in case.get(REFERENCE, ())]


def _beside(case: Seen, source: str, reference: Reading) -> list[Beside]:
    if not (ours := case.get(REFERENCE)):
        return [Beside(file) for file in case.get(source, ())]
    space, is_blank = space_of(ours[0], reference.channel_axis), all(file.is_blank for file in ours)
    own = [file._replace(case_has_structure=False) if is_blank else file for file in case.get(source, ())]
    return [Beside(file, space, ours[0].has_header) for file in own]


def _partner(reading: Reading, files: Sequence[Evidence], protocol: Protocol) -> Partner:
    fitting = Pool([file for file in files if reading.fits(file)])
    if reading.channel_axis is not None:
        count = max(file.shape[reading.channel_axis] for file in files if file.end(reading.channel_axis))
        return Partner(reading, frozenset(range(1, count + 1 - reading.has_background_channel)), channel_count=count)
    labels = frozenset(labels_of(reading, fitting) - set(protocol.ignore))
    colours = {file.colour_of(value) for file in fitting.files if file.is_indexed for value in file.values}
    are_stated = any(file.look is Look.STATED for file in files)
    shown = labels if reading.is_colour else frozenset(colours)
    return Partner(reading, labels, shown, are_stated=are_stated, are_pictures=fitting.are_pictures)


def _as_a_human(files: Sequence[Beside], setting: Setting) -> Reading:
    """Scores are expected of predictions. A human's files are cut like them only if they cannot be read otherwise."""
    protocol = setting.protocol
    if protocol.axis_order:
        protocol = protocol.under(axis_order=None)
    if protocol.expects_scores:
        values = None if protocol.values == "scores" else protocol.values
        try:
            return _reading(files, setting._replace(protocol=protocol.under(threshold=None, values=values)))
        except Doubt as doubt:
            if not any("threshold" in remedy for remedy in doubt.remedies):
                raise
    return _reading(files, setting._replace(protocol=protocol))


def _reading(files: Sequence[Beside], setting: Setting) -> Reading:
    protocol = setting.protocol
    stated = [one.file for one in files if one.file.look is Look.STATED]
    unstated = [one for one in files if one.file.look is not Look.STATED]
    pool = Pool([one.file for one in unstated])
    axis = decide_channel_axis(unstated, protocol)
    if axis is None:
        pool = Pool([file for file in pool.files if not file.has_channels])
        reading = decide_values(pool, setting) if pool.files else Reading()
        check_shared(reading, Pool(list(filter(reading.fits, pool.files))), setting)
    else:
        reading = decide_channels(pool, axis, setting)
    if isinstance(protocol.threshold, float) and protocol.threshold > 1 and (stated or reading.is_colour):
        what = f"structures, and no scores to cut at {protocol.threshold:g}"
        raise Doubt(stated or pool.files, what, "Give no threshold.")
    axis_order = decide_axis_order(files, axis, protocol) if setting.partner else None
    is_series = bool(protocol.frames) or protocol.frame is not None
    if axis_order or is_series:
        return reading._replace(axis_order=axis_order, is_series=is_series)
    return reading
