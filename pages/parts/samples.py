"""The samples, as studies."""

from functools import lru_cache

from segsight.case import make_protocol
from segsight.cohort.pairing import Job, Pairing
from segsight.sample_data import FOLDER

from .workspace import Study

_CASES = {
    "brain": "A real MR template with two simulated models. Their Dice is nearly equal; compare their HD95.",
    "heart": "A simulated heart on 8 mm slices. The myocardium's Dice looks fine, although one wall is displaced.",
    "retina": "A real photograph, in 2D and in pixels, with labels made by filters.",
}


def _case(name: str) -> Study:
    folder = FOLDER / name
    shared = {role: next(folder.glob(f"{role}.*")) for role in ("reference", "image")}
    methods = {path.name.split(".")[0]: {"prediction": path} for path in sorted(folder.glob("model*"))}
    protocol, _ = make_protocol(None, folder / "names.csv")
    return Study(f"Sample: {name}", Pairing((Job(name, shared, methods),)), protocol, about=_CASES[name], key=name)


@lru_cache(maxsize=256)
def samples(visitor: str) -> list[Study]:
    """Each visitor has their own, as a study holds reviews."""
    return [_case(name) for name in _CASES]
