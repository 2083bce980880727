"""Makes every sample again: ``pip install -e ".[samples]" && python -m segsight.sample_data.make``."""

from . import FOLDER
from .recipes import brain, cohort, heart, registration, retina

if __name__ == "__main__":
    template = brain.Brain()
    brain.make(template, FOLDER / "brain")
    registration.make(template, FOLDER / "registration")
    heart.make(FOLDER / "heart")
    retina.make(FOLDER / "retina")
    cohort.make(FOLDER / "cohort")
