"""What an empty form says to a newcomer."""

from collections.abc import Mapping
from html import escape

import streamlit as st

from segsight.io import files
from segsight.sample_data import FOLDER
from segsight.study.tasks import REGISTRATION, SEGMENTATION, Task

from ..server import access
from ..widgets import show
from .draft import draft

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


def welcome(task: Task) -> None:
    show.words("How it works", "lead")
    steps = "".join(f"<li><b>{escape(step)}</b>{escape(words)}</li>" for step, words in _STEPS[task].items())
    st.html(f'<ol class="ss-steps">{steps}</ol>')
    if access.is_owner():  # Only the owner gives paths.
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.text("Or fill in an example:", width="content")
            for label, given in _EXAMPLES[task].items():
                st.button(label, on_click=_fill_in, args=(given,))
    formats = ", ".join(known.title for known in files.FORMATS.values())
    show.words(f"segsight reads {formats}. {_where()}", "quiet")


def _fill_in(given: Mapping[str, list[str]]) -> None:
    draft.write(**{f"path {role}": "; ".join(str(FOLDER / name) for name in names) for role, names in given.items()})


def _where() -> str:
    if access.is_owner():
        return "Files stay on the computer that runs segsight."
    return "Uploads are yours alone, and are removed when you leave."
