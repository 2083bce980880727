"""The control that suits each option. It follows from how the option is parsed, so a new option has one at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from segsight.io.transforms.fields import FORMATS
from segsight.options import OBJECT_METRICS, OPTIONS, Option, Protocol, as_text, parsing
from segsight.scores.catalog import CATALOG
from segsight.scores.lesions import RULES
from segsight.study.study import PREDICTED
from segsight.surfaces.conventions import CONVENTIONS
from segsight.viewer.sources import digest

from . import fields
from .contents import Contents
from .fields import Field

FIELD_FORMATS = [name for name in (*FORMATS, "voxel+transposed") if name not in ("fsl", "niftyreg")]
# The values that the engine defines, and so no declaration can list.
_DEFINED = {"convention": list(CONVENTIONS), "lesion_rule": list(RULES)}
_SUGGESTED = {"field_format": [*FORMATS, "voxel+transposed"], "device": ["cpu", "cuda"]}
_AUTOMATIC = "Automatic"
_LEVEL = "A level"
_NAME_WIDTH = 104
_AXES = ("first", "second", "third")


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Control:
    """``finish`` makes the library's value from the form's, or None while that is incomplete. ``take`` makes the
    form's from a remedy's, which by default the option parses. A ``narrow`` one can share a line."""

    draw: Callable[[Field, Option, Contents], None]
    finish: Callable[[Any], Any] = _same
    take: Callable[[Any], Any] | None = None
    narrow: bool = False


def control_of(option: Option) -> Control:
    if option.name in _BY_NAME:
        return _BY_NAME[option.name]
    if option.choices:
        return Control(_choice, take=partial(_choice_for, option), narrow=True)
    if option.name in _DEFINED or option.name in _SUGGESTED:
        return Control(_choice, take=_same, narrow=True)
    return _BY_PARSER.get(option.parse, Control(_text, take=as_text, narrow=True))


def finished(values: Mapping[str, Any] | None) -> dict[str, Any]:
    """Of the form's values by option, those that are complete, as the library takes them."""
    found = {name: control_of(OPTIONS[name]).finish(value) for name, value in (values or {}).items()}
    return {name: value for name, value in found.items() if value is not None}


def taken(option: Option, value: Any) -> Any:
    """The form's value for one that the library takes."""
    take = control_of(option).take or option.parse
    return take(value)


def in_words(option: Option, value: Any) -> str:
    """An option with a value that the library takes."""
    if value is True:
        return option.label
    if option.name == "by_method":
        words = "; ".join(Protocol(by_method=value).in_words("by_method"))
        return words[:1].upper() + words[1:]
    return f"{option.label}: {as_text(value)}"


def _choice_for(option: Option, value: Any) -> str:
    """The choice that means the same, such as last for an axis of -1."""
    return next(choice for choice in option.choices if option.parse(choice) == option.parse(value))


def _text(field: Field, option: Option, contents: Contents) -> None:
    fields.text(field, option.example)


def _switch(field: Field, option: Option, contents: Contents) -> None:
    fields.switch(field)


def _number(field: Field, option: Option, contents: Contents) -> None:
    fields.number(field, _AUTOMATIC, option.default, min_value=0.0)


def _choice(field: Field, option: Option, contents: Contents) -> None:
    values = option.choices or (_DEFINED | _SUGGESTED)[option.name]
    titles = {value: value for value in values}
    fields.one_of(field, titles, _AUTOMATIC, option.default, takes_others=option.name in _SUGGESTED)


def _metrics(field: Field, option: Option, contents: Contents) -> None:
    offered = [one for one in CATALOG.values() if contents.task.has_pair_metrics or not one.is_of_pair]
    titles = {metric.key: metric.short for metric in offered} | {"all": "All metrics"}
    usual = OBJECT_METRICS if contents.has_objects else option.default
    fields.several_of(field, titles, "The usual ones", usual, parsing.word)


def _structures(field: Field, option: Option, contents: Contents) -> None:
    fields.several_of(field, contents.structures, "Choose, or type a label or a name")


def _cases(field: Field, option: Option, contents: Contents) -> None:
    titles = {PREDICTED: "Those that any method has"} | {case: case for case in contents.cases}
    fields.several_of(field, titles, "All cases", read_typed=str.strip)


def _frames(field: Field, option: Option, contents: Contents) -> None:
    fields.several_of(field, {"all": "All frames"}, "Choose, or type numbers")


def _finish_frames(frames: Sequence[int | str]) -> Sequence[int | str] | str | None:
    if "all" in frames:
        return "all"
    return frames or None


def _stored_value(field: Field, option: Option, contents: Contents) -> None:
    titles = {key: title for key, title in {0: "0", **contents.structures}.items() if isinstance(key, int)}
    fields.one_of(field, titles, _AUTOMATIC, takes_others=True)


def _regions(field: Field, option: Option, contents: Contents) -> None:
    fields.heading(field)
    cells: dict[str, Callable[[Field], None]] = {
        "Region's name": partial(fields.text, placeholder="A name", width=_NAME_WIDTH),
        "Region's labels": partial(fields.several_of, titles=contents.reference, placeholder="Its labels"),
    }
    fields.rows(field, cells, "=")


def _mapping(field: Field, option: Option, contents: Contents) -> None:
    fields.heading(field)
    choose = partial(fields.one_of, takes_others=contents.may_hold_more)
    cells: dict[str, Callable[[Field], None]] = {
        "Prediction's structure": partial(choose, titles=contents.predicted, placeholder="The prediction's"),
        "Reference's structure": partial(choose, titles=contents.reference, placeholder="The reference's"),
    }
    fields.rows(field, cells, "→")


def _finish_rows(pairs: Sequence[fields.Pair | None]) -> list[tuple[object, object]] | None:
    return fields.whole_rows(pairs) or None


def _tolerance(field: Field, option: Option, contents: Contents) -> None:
    common = field.part("common", field.label, field.help)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom", wrap=False):
        fields.number(common, f"{option.default:g}", option.default, min_value=0.0, step=0.5)
        with st.popover("By structure", key=f"{field.key}-popover"), st.container(width=360, gap="xsmall"):
            cells: dict[str, Callable[[Field], None]] = {
                "Structure": partial(
                    fields.one_of,
                    titles=contents.structures,
                    placeholder="A structure",
                    takes_others=contents.may_hold_more,
                ),
                "Its tolerance": partial(fields.number, placeholder="Its tolerance", min_value=0.0, step=0.5),
            }
            fields.rows(field.part("others", "Tolerances"), cells, "=")


def _finish_tolerance(value: Mapping[str, Any]) -> Any:
    others = dict(fields.whole_rows(value.get("others")))
    if not others:
        return value.get("common")
    return others | {"default": value.get("common", OPTIONS["tolerance"].default)}


def _take_tolerance(value: Any) -> dict[str, Any]:
    split = parsing.split_tolerance(value)
    parts: dict[str, Any] = {"others": parsing.tolerances(split.get("tolerances", ()))}
    if split["tolerance"] is not None:
        parts["common"] = parsing.distance(split["tolerance"])
    return parts


def _threshold(field: Field, option: Option, contents: Contents) -> None:
    """A rule, or a level, which is typed or else starts at the declaration's example."""
    is_level = isinstance(field.get(), int | float)

    def choose(rule: str | None) -> None:
        field.set(float(option.example) if rule == _LEVEL else rule)

    rule = replace(field, get=lambda: _LEVEL if is_level else field.get(), set=choose)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom", wrap=False):
        fields.one_of(rule, {name: name for name in (_LEVEL, "otsu", "argmax")}, _AUTOMATIC, takes_others=True)
        if is_level:
            fields.number(replace(field, key=f"{field.key}-level", label="Level", help=""), option.example, step=0.05)


def _spacing(field: Field, option: Option, contents: Contents) -> None:
    fields.heading(replace(field, help=f"{field.help} One number serves all axes, and 2D takes two."))
    with st.container(horizontal=True, gap="xsmall", wrap=False, key=f"sizes-{field.key}"):
        for number, axis in enumerate(_AXES):
            fields.number(field.item(number, f"{field.label}, {axis} axis"), f"Axis {number + 1}", min_value=0.0)


def _finish_spacing(sizes: Sequence[float | None]) -> Sequence[float | None] | None:
    """It is incomplete while an axis before the last one given is empty."""
    return None if None in sizes else sizes


def _by_method(field: Field, option: Option, contents: Contents) -> None:
    """One method's options at a time. Which one is showing is a part of the form's value."""
    methods = field.part("methods", field.label)
    showing = field.part("showing", field.label, field.help)
    names = [*contents.methods, *(methods.get() or ())]
    fields.one_of(showing, {name: name for name in names}, "Choose a method")
    if not (method := showing.get()):
        return
    own = replace(methods.part(method, ""), key=f"{field.key}-{digest(method)}")
    with st.container(border=True, gap="xsmall"):
        for one in contents.task.options:
            if one.by_method:
                control_of(one).draw(own.part(one.name, f"{one.label}, for this method", one.help), one, contents)


def _finish_by_method(value: Mapping[str, Any]) -> dict[str, Any] | None:
    methods = {method: finished(options) for method, options in value.get("methods", {}).items()}
    return {method: options for method, options in methods.items() if options} or None


def _take_by_method(value: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    methods = {}
    for method, options in value.items():
        methods[method] = {name: taken(OPTIONS[name], one) for name, one in options.items() if one is not None}
    return {"methods": methods}


_BY_PARSER: dict[Callable[[Any], Any], Control] = {
    parsing.switch: Control(_switch),
    parsing.distance: Control(_number, narrow=True),
    parsing.positive: Control(_number, narrow=True),
    parsing.count: Control(_number, narrow=True),
    parsing.keys: Control(_structures),
    parsing.regions: Control(_regions, _finish_rows),
    parsing.mapping: Control(_mapping, _finish_rows),
    parsing.frames: Control(_frames, _finish_frames, parsing.items, narrow=True),
    parsing.threshold: Control(_threshold),
    parsing.stored_value: Control(_stored_value, narrow=True),
    parsing.spacing: Control(_spacing, _finish_spacing),
}
_BY_NAME = {
    "metrics": Control(_metrics, lambda keys: keys or None),
    "tolerance": Control(_tolerance, _finish_tolerance, _take_tolerance, narrow=True),
    "by_method": Control(_by_method, _finish_by_method, _take_by_method),
    "cases": Control(_cases, take=parsing.items),
}
