"""What an empty form says to a newcomer."""

from collections.abc import Mapping
from functools import partial
from html import escape

import streamlit as st

from segsight.io import files
from segsight.options import OPTIONS, Group
from segsight.sample_data import FOLDER
from segsight.study.tasks import REGISTRATION, SEGMENTATION, Task

from ..server import access
from ..state.callbacks import surely
from ..widgets import show
from . import drafts
from .drafts import Draft, Entered
from .preview import Head

_STEPS = {
    SEGMENTATION: {
        "Give a reference and a prediction": "One file of each is a case, and two folders are a cohort. Several"
        " predictions are methods to compare.",
        "Check what was understood": "Each file's grid and structures appear here. If they do not fit together,"
        " segsight says why and offers a way out.",
        "Score and inspect": "You land on the worst error, with the scores that it causes.",
    },
    REGISTRATION: {
        "Give what you have": "Any useful subset works: labels, landmarks, images or a field alone.",
        "Check what was understood": "Each file's grid appears here. If a field does not say what its vectors mean,"
        " segsight asks.",
        "Score and inspect": "You see what the registration mends, what it makes worse, and where it folds.",
    },
}
_MISSING = {SEGMENTATION: "First give a reference and a prediction.", REGISTRATION: "First give some files."}
# By button, each role's files among the samples.
_EXAMPLES: dict[Task, dict[str, dict[str, list[str]]]] = {
    SEGMENTATION: {
        "Two models on a brain MRI": {
            "reference": ["brain/reference.nii.gz"],
            "prediction": ["brain/model_a.nii.gz", "brain/model_b.nii.gz"],
            "image": ["brain/image.nii.gz"],
            "names": ["brain/names.csv"],
        },
        "Vessels in a 2D picture": {
            "reference": ["retina/reference.png"],
            "prediction": ["retina/model.png"],
            "image": ["retina/image.jpg"],
            "names": ["retina/names.csv"],
        },
    },
    REGISTRATION: {
        "An affine against a field": {
            **{role: [f"registration/{role}.nii.gz"] for role in ("fixed", "moving", "fixed_labels", "moving_labels")},
            "transform": ["registration/affine.tfm", "registration/deformable.nii.gz"],
            "names": ["registration/names.csv"],
        }
    },
}


def welcome(task: Task, draft: Draft, head: Head) -> None:
    """The main button is already there, as the last path may be typed and not yet entered."""
    head.say("How it works")
    head.offer_scoring(draft)
    if draft.is_submitted:
        show.words(_MISSING[task], "problem")
    steps = "".join(f"<li><b>{escape(step)}</b>{escape(words)}</li>" for step, words in _STEPS[task].items())
    st.html(f'<ol class="ss-steps">{steps}</ol>')
    if access.is_owner():  # Only the owner gives paths.
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.text("Or fill in an example:", width="content")
            for label, given in _EXAMPLES[task].items():
                st.button(label, on_click=surely(partial(_fill_in, draft, given)))
    formats = ", ".join(known.title for known in files.FORMATS.values())
    show.words(f"segsight reads {formats}. {_where()}", "quiet")


def _fill_in(draft: Draft, example: Mapping[str, list[str]]) -> None:
    """Of what the form held, only the choices of how to score stay. They suit any files."""
    scoring = [option.name for option in OPTIONS.values() if option.group is Group.SCORING]
    entries = {name: entered for name, entered in draft.entries.items() if name in scoring}
    for name, paths in example.items():
        entries[name] = Entered(typed="; ".join(str(FOLDER / path) for path in paths))
    drafts.start_again(draft.name, entries)


def _where() -> str:
    if access.is_owner():
        return "Files stay on the computer that runs segsight."
    return "Uploads are yours alone, and are removed when you leave."
