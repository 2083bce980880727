"""Makes every sample again: ``pip install -e ".[samples]" && python -m segsight.sample_data.make``."""

from . import FOLDER
from .recipes import brain, heart, retina

if __name__ == "__main__":
    brain.make(brain.Brain(), FOLDER / "brain")
    heart.make(FOLDER / "heart")
    retina.make(FOLDER / "retina")
