"""The samples, as studies."""

from dataclasses import replace
from functools import cache

from segsight.sample_data import FOLDER
from segsight.study.build import make_study
from segsight.study.discovery import methods
from segsight.study.storage.recent_studies import Entry, RecentStudies
from segsight.study.storage.runs import Run
from segsight.study.study import Study
from segsight.study.tasks import REGISTRATION, SEGMENTATION

from .studies import OpenStudy

_ABOUT = {
    "brain": "A real MR template with two simulated models. Their Dice is nearly equal; compare their HD95.",
    "heart": "A simulated heart on 8 mm slices. The myocardium's Dice looks fine, although one wall is displaced.",
    "retina": "A real photograph, in 2D and in pixels, with labels made by filters.",
    "abdomen": "One real CT, deformed 20 ways. One simulated model has a recurring error; the other misses a spleen.",
    "t1-t2": "A real T1 template, registered in three ways to a simulated T2. The one with the best Dice folds.",
}


def _named(study: Study, name: str) -> Study:
    return replace(study, cases=(replace(study.cases[0], name=name),))


def _case(name: str) -> Study:
    folder = FOLDER / name
    shared = {role: next(folder.glob(f"{role}.*")) for role in ("reference", "image")}
    predictions = methods.from_predictions(sorted(folder.glob("model*")))
    return _named(make_study(SEGMENTATION, shared, predictions, {"names": folder / "names.csv"}), name)


def _cohort() -> Study:
    folder = FOLDER / "cohort"
    shared = {"reference": folder / "labels", "image": folder / "images"}
    predictions = methods.from_predictions([folder / "unet", folder / "swin"])
    return make_study(SEGMENTATION, shared, predictions, {"names": folder / "names.csv"})


def _registration() -> Study:
    folder = FOLDER / "registration"
    shared = {role.name: next(folder.glob(f"{role.name}.*"), None) for role in REGISTRATION.shared_roles}
    transforms = {name: next(folder.glob(f"{name}.*")) for name in ("affine", "deformable", "folding")}
    results = methods.from_results({"transform": transforms})
    return _named(make_study(REGISTRATION, shared, results, {"names": folder / "names.csv"}), "brain")


@cache
def _studies() -> dict[str, Study]:
    cases = {name: _case(name) for name in ("brain", "heart", "retina")}
    return cases | {"abdomen": _cohort(), "t1-t2": _registration()}


def samples(recent: RecentStudies) -> list[OpenStudy]:
    """Each user has their own, as a study holds marks."""
    titles = {"t1-t2": "brain, T1 to T2"}
    return [
        OpenStudy(Entry(key, Run(study)), recent, f"Sample: {titles.get(key, key)}", _ABOUT[key])
        for key, study in _studies().items()
    ]
