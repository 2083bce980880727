"""How files are read: the options, what was understood, and the ways out of a refusal."""

from argparse import Namespace
from typing import Any

import pandas
import streamlit as st

from segsight.errors import InputError
from segsight.evaluation import Result
from segsight.matching import listed

from . import choices, show, sources

_TEXTS = {
    "labels": ("Only these structures", "1, 2, liver"),
    "regions": ("Merge labels into regions", "whole tumour=1,2,4; core=1,4"),
    "ignore": ("Ignore a label", "255"),
    "mapping": ("Pair labels, prediction=reference", "3=4; GTV=tumour"),
    "threshold": ("Threshold", "0.5, or otsu"),
    "spacing": ("Spacing in mm, by axis", "0.8, 0.8, 1.5"),
    "cases": ("Only these cases", "case_001, case_007"),
}
_FLAGS = {
    "resample": "Resample the prediction",
    "reference_geometry": "Take the reference's geometry",
    "per_structure": "Read as one file per structure",
}
_CHANNELS = ("automatic", "first", "last")


def options() -> Namespace:
    """The same choices, in the same words, as the command line takes."""
    given: dict[str, Any] = {}
    with st.expander("Structures and reading options"):
        fields, names = st.columns([2.6, 1])
        with fields:
            for column, (name, (label, example)) in zip(st.columns(4) * 2, _TEXTS.items(), strict=False):
                with column:
                    given[name] = choices.text(f"option {name}", label, placeholder=example)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                axis = choices.one_of("option channel_axis", "Channel axis", _CHANNELS, width=140)
                given |= {name: choices.flag(f"option {name}", label) for name, label in _FLAGS.items()}
        with names:
            tables = sources.source("names", "Names", "A dataset.json, an ITK-SNAP or FreeSurfer table, or a CSV.")
    given["names"] = sources.members(tables[0])[0] if tables else None
    given["channel_axis"] = None if axis == _CHANNELS[0] else axis
    for name in ("labels", "regions", "mapping"):
        given[name] = [item for item in given[name].split(";") if item.strip()]
    return Namespace(**given)


def chosen_words(given: Namespace) -> list[str]:
    """The options in force, as their panel is usually closed."""
    labels = {name: label for name, (label, _) in _TEXTS.items()} | {"channel_axis": "Channel axis"}
    values = {name: getattr(given, name) for name in labels}
    words = [
        f"{labels[name]}: {'; '.join(value) if isinstance(value, list) else value}"
        for name, value in values.items()
        if value
    ]
    return words + [label for name, label in _FLAGS.items() if getattr(given, name)]


def reset() -> None:
    choices.choose(**{f"option {name}": "" for name in _TEXTS}, **{f"option {name}": False for name in _FLAGS})
    choices.choose(**{"option channel_axis": _CHANNELS[0]})


def remedies(offered: dict[str, Any]) -> None:
    """A button for each way out, with a field where it needs a value."""

    def apply(name: str, value: Any) -> None:
        if name in ("resample", "reference_geometry"):
            choices.choose(**{"option resample": False, "option reference_geometry": False})
        choices.choose(**{f"option {name}": st.session_state[f"remedy-{name}"] if value is None else value})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        buttons: list[tuple[str, Any]]
        for name, value in offered.items():
            if name in _FLAGS:
                buttons = [(_FLAGS[name], True)]
            elif name == "channel_axis":
                buttons = [(f"The channels are {end}", end) for end in _CHANNELS[1:]]
            elif value is None:
                st.text_input(_TEXTS[name][0], placeholder=_TEXTS[name][1], key=f"remedy-{name}", width=280)
                buttons = [(f"Use this {name}", None)]
            else:
                words = ",".join(map(str, value)) if isinstance(value, tuple) else f"{value:g}"
                buttons = [(f"{name.capitalize()} {words}", words)]
            for label, chosen in buttons:
                st.button(label, on_click=apply, args=(name, chosen), key=f"apply-{label}")


def refusal(error: InputError) -> None:
    show.problem(error)
    remedies(error.remedies)


def understood(result: Result) -> None:
    """Each file's grid and structures, before anything is scored."""
    pairs = result.case.pairs
    first = next(iter(pairs.values()))
    sides = [("Reference", first.stored[0]), *((method, pair.stored[1]) for method, pair in pairs.items())]
    rows = [
        (
            role,
            side.name,
            str(side.grid),
            f"{len(side.masks)}: {listed((side.names.get(label) or label for label in side.masks), 6)}",
        )
        for role, side in sides
    ]
    if image := result.case.image:
        rows.append(
            (
                "Image",
                image.name,
                str(image.grid),
                "" if image.shares_lattice(first.grid) else "Resampled, for display only",
            )
        )
    show.cells(pandas.DataFrame(rows, columns=["Role", "File", "Grid", "Structures"]))
    show.notes(dict.fromkeys([*result.protocol_notes, *(note for pair in pairs.values() for note in pair.notes)]))
    if first.grid.unit == "px":
        show.words("These files have no spacing, so distances will be in pixels.", "quiet")
        remedies({"spacing": None})
