"""The samples, as studies."""

from functools import lru_cache

from segsight.case import make_protocol
from segsight.cohort.pairing import Job, Pairing, pair_folders
from segsight.registration.batch import SHARED_ROLES, chain_roles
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


def _cohort() -> Study:
    folder = FOLDER / "cohort"
    pairing = pair_folders(
        folder / "labels", {method: folder / method for method in ("unet", "swin")}, folder / "images"
    )
    about = "Simulated CTs and models. One model has a recurring error, and the other misses a spleen."
    return Study("Sample: abdomen", pairing, make_protocol(None, folder / "names.csv")[0], about=about, key="abdomen")


def _registration() -> Study:
    folder = FOLDER / "registration"
    shared = {role: next(folder.glob(f"{role}.*")) for role in SHARED_ROLES if role != "mask"}
    methods = {name: chain_roles([*folder.glob(f"{name}.*")]) for name in ("affine", "deformable", "folding")}
    protocol, _ = make_protocol(None, folder / "names.csv")
    about = "A real T1 template, registered in three ways to a simulated T2. The one with the best Dice folds."
    return Study(
        "Sample: brain, T1 to T2", Pairing((Job("brain", shared, methods),)), protocol, True, about, key="t1-t2"
    )


@lru_cache(maxsize=256)
def samples(visitor: str) -> list[Study]:
    """Each visitor has their own, as a study holds reviews."""
    return [*map(_case, _CASES), _cohort(), _registration()]
