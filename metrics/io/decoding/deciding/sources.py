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

# One case's evidence by source. A source has several files where each structure has its own.
Files = tuple[Evidence, ...]
Seen = Mapping[str, Files]


class Decision(NamedTuple):
    """Each source's reading, or its doubt. If the references are in doubt, no other source is decided."""

    readings: dict[str, Reading]
    doubts: dict[str, Doubt]


def decide(cases: Sequence[Seen], protocol: Protocol, *, expects_logits: bool = False) -> Decision:
    """Decide how each source is read. That depends on all the cases, but not on their order."""
    if len(cases) == 1:
        return _decide_for_one(tuple(cases[0].items()), protocol, expects_logits)
    return _decide(cases, protocol, expects_logits)


@lru_cache(maxsize=256)
def _decide_for_one(case: tuple[tuple[str, Files], ...], protocol: Protocol, expects_logits: bool) -> Decision:
    """Cached, as a loop over arrays gives the same evidence again, and deciding takes a tenth of a small case."""
    return _decide([dict(case)], protocol, expects_logits)


def _decide(cases: Sequence[Seen], protocol: Protocol, expects_logits: bool) -> Decision:
    sources = list(dict.fromkeys(source for case in cases for source in case if source != REFERENCE))
    try:
        setting = _setting_of_references(cases, sources, protocol)
        reference = _as_a_human([one for case in cases for one in _references(case)], setting)
    except Doubt as doubt:
        return Decision({}, {REFERENCE: doubt.with_traceback(None)})

    partner = _partner(reference, _files_of(REFERENCE, cases), protocol)
    drawn = partner.labels
    if reference.is_colour or reference.level:
        drawn = frozenset()
    setting = Setting(protocol, partner, drawn, setting.is_border_elsewhere, expects_logits)
    decision = Decision({REFERENCE: reference}, {})
    for source in sources:
        files = [one for case in cases for one in _beside(case, source, reference)]
        try:
            decision.readings[source] = _beside_references(source, files, setting)
        except Doubt as doubt:
            decision.doubts[source] = doubt.with_traceback(None)
    return decision


def _files_of(source: str, cases: Sequence[Seen]) -> list[Evidence]:
    return [file for case in cases for file in case.get(source, ())]


def _setting_of_references(cases: Sequence[Seen], sources: Sequence[str], protocol: Protocol) -> Setting:
    """The references are decided first, but the other sources' pictures show which greys are no strays."""
    pools = {
        source: Pool([file for file in _files_of(source, cases) if file.look is not Look.STATED])
        for source in (REFERENCE, *sources)
    }
    is_border_elsewhere = _check_background(pools, protocol)
    drawn = frozenset().union(*(pools[source].drawn for source in sources if pools[source].are_pictures))
    return Setting(protocol, None, drawn, is_border_elsewhere)


def _beside_references(source: str, files: Sequence[Beside], setting: Setting) -> Reading:
    """The reading of a method, under its own options, or of any further human."""
    protocol = setting.protocol
    method = method_of(source)
    if method is None:
        if rater_of(source):
            protocol = protocol.under(mapping=None)
        return _as_a_human(files, setting._replace(protocol=protocol, expects_logits=False))
    own = protocol.of_method(method)
    is_border_elsewhere = setting.is_border_elsewhere and own.background == protocol.background
    return _reading(files, setting._replace(protocol=own, is_border_elsewhere=is_border_elsewhere))


def _check_background(pools: Mapping[str, Pool], protocol: Protocol) -> bool:
    """Whether the background that was given surrounds the files of some source. It is a doubt if no file has it."""
    if not protocol.background:
        return False
    is_found = False
    is_border = False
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
    """A case's references, each with the plane that the other sources show it to lie in, if they do."""
    others = [files[0] for source, files in sorted(case.items()) if source != REFERENCE]
    return [Beside(file, _plane_shown(file, others)) for file in case.get(REFERENCE, ())]


def _plane_shown(reference: Evidence, others: Sequence[Evidence]) -> tuple[int, ...]:
    """The plane of a reference that could be a volume or a slice with channels, if another file shows that one."""
    if not reference.ends or reference.has_channels:
        return ()
    possible = [space_of(reference, end.axis) for end in reference.ends]
    for other in others:
        plane = space_shown_by(other, reference)
        if plane in possible:
            return plane
    return ()


def _beside(case: Seen, source: str, reading: Reading) -> list[Beside]:
    """A source's files of one case, each with what that case's reference shows under its ``reading``."""
    files = case.get(source, ())
    references = case.get(REFERENCE)
    if not references:
        return [Beside(file) for file in files]
    if all(file.is_blank for file in references):
        files = tuple(file._replace(case_has_structure=False) for file in files)
    space = space_of(references[0], reading.channel_axis)
    return [Beside(file, space, references[0].has_header) for file in files]


def _partner(reading: Reading, files: Sequence[Evidence], protocol: Protocol) -> Partner:
    """What the other sources need to know of the references, from their reading and their files."""
    if reading.channel_axis is not None:
        count = max(file.shape[reading.channel_axis] for file in files if file.end(reading.channel_axis))
        return Partner(reading, frozenset(range(1, count + 1 - reading.has_background_channel)), channel_count=count)
    fitting = Pool([file for file in files if reading.fits(file)])
    labels = frozenset(labels_of(reading, fitting) - set(protocol.ignore))
    colours = labels
    if not reading.is_colour:
        colours = frozenset(fitting.palette_colours)
    are_stated = any(file.look is Look.STATED for file in files)
    return Partner(reading, labels, colours, are_stated=are_stated, are_pictures=fitting.are_pictures)


def _as_a_human(files: Sequence[Beside], setting: Setting) -> Reading:
    """The reading of references or a rater. A threshold is meant for predictions, and cuts these only if it must."""
    protocol = setting.protocol
    if protocol.axis_order:
        protocol = protocol.under(axis_order=None)
    if protocol.expects_scores:
        values = None if protocol.values == "scores" else protocol.values
        without_scores = protocol.under(threshold=None, values=values)
        try:
            return _reading(files, setting._replace(protocol=without_scores))
        except Doubt as doubt:
            if not doubt.asks_for_a_level:
                raise
    return _reading(files, setting._replace(protocol=protocol))


def _reading(files: Sequence[Beside], setting: Setting) -> Reading:
    """One source's reading: first its channels, then its values, and then the order of its axes."""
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
    axis_order = None
    if setting.partner:
        axis_order = decide_axis_order(files, axis, protocol)
    is_series = bool(protocol.frames) or protocol.frame is not None
    if axis_order or is_series:
        return reading._replace(axis_order=axis_order, is_series=is_series)
    return reading
