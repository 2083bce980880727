"""Simulated cohorts of masks. Each is scored once, and every study is a draw of its cases."""

import os
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import nibabel
import numpy as np
import pandas

import segsight
from segsight.library.cohort import Cohort

from .trials import Setting

POOL = 1000
_RADII = np.array([16.0, 13.0, 18.0])
_EXTENT = 56  # In mm.
_WAVES = 6
_HUMANS = ("first", "second", "third", "fourth")


def draw(cohort: Cohort, setting: Setting) -> Cohort:
    chosen = setting.random.choice(list(cohort.cases), setting.n, replace=False)
    return cohort.cut_to(cohort.study.only(set(chosen), "drawn"))


def _waves(random: np.random.Generator, directions: np.ndarray) -> np.ndarray:
    """A smooth field over the directions, with a deviation of 1 and no preferred place."""
    axes = random.normal(0, 2, (directions.shape[-1], _WAVES))
    phases = random.uniform(0, 2 * np.pi, _WAVES)
    return np.cos(directions @ axes + phases).sum(axis=-1) * np.sqrt(2 / _WAVES)


def _save(path: Path, mask: np.ndarray, spacing: tuple[float, ...]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(mask.astype(np.uint8), np.diag([*spacing, 1])), path)


@cache
def organs(folder: Path, thicknesses: tuple[float, ...], size: int = POOL) -> Cohort:
    """An ellipsoid on slices of one of these thicknesses, each of which one site prefers.

    Both methods draw it 1.3 mm too large, and off by 0.5 mm anywhere. "planted" adds 3 mm at its anterior end.
    """
    folder = folder / f"organs {thicknesses} {os.getpid()}"
    random = np.random.default_rng(0)
    sites = {}
    for case in (f"c{number:04}" for number in range(size)):
        kind = random.integers(len(thicknesses))
        sites[case] = "AB"[kind % 2 if random.random() < 0.9 and len(thicknesses) > 1 else random.integers(2)]
        spacing = (1.0, 1.0, thicknesses[kind])
        axes = [np.arange(-_EXTENT / 2, _EXTENT / 2, step) + random.uniform(0, step) for step in spacing]
        places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).astype(np.float32)
        lengths = np.linalg.norm(places, axis=-1)
        directions = places / lengths[..., None]
        beyond = lengths - 1 / np.linalg.norm(directions / _RADII, axis=-1)
        error = 1.3 + 0.5 * _waves(random, directions)
        _save(folder / "reference" / f"{case}.nii", beyond < 0, spacing)
        _save(folder / "plain" / f"{case}.nii", beyond < error, spacing)
        _save(folder / "planted" / f"{case}.nii", beyond < error + 3 * (directions[..., 1] > 0.85), spacing)
    methods = [folder / "plain", folder / "planted"]
    cohort = segsight.evaluate_cohort(folder / "reference", methods, metrics=["dice"])
    cohort.patterns()
    return cohort.with_metadata(pandas.DataFrame({"case": list(sites), "site": list(sites.values())}))


class Humans(NamedTuple):
    """Four, who leave the structure out in the share ``omitted`` of cases. A careless one is three times as far off."""

    omitted: float = 0
    is_one_careless: bool = False
    consensus: Literal["majority"] | None = None


@cache
def drawings(folder: Path, humans: Humans, size: int = POOL) -> Cohort:
    """Of a disc. The method "alike" draws as the humans do, and "worse" is half as far off again."""
    folder = folder / f"drawings {tuple(humans)} {os.getpid()}"
    random = np.random.default_rng(0)
    deviations = dict.fromkeys([*_HUMANS, "alike"], 1.0) | {"worse": 1.5}
    if humans.is_one_careless:
        deviations[_HUMANS[-1]] = 3
    places = np.stack(np.meshgrid(np.arange(-24, 24) + 0.5, np.arange(-24, 24) + 0.5), axis=-1)
    lengths = np.linalg.norm(places, axis=-1)
    for case in (f"c{number:04}" for number in range(size)):
        radius = random.uniform(9, 14)
        for who, deviation in deviations.items():
            disc = lengths < radius + deviation * _waves(random, places / lengths[..., None])
            _save(folder / who / f"{case}.nii", disc * (random.random() >= humans.omitted), (1, 1, 1))
    reference, *raters = (folder / human for human in _HUMANS)
    methods = [folder / "alike", folder / "worse"]
    cohort = segsight.evaluate_cohort(reference, methods, raters=raters, consensus=humans.consensus, metrics=["dice"])
    cohort.agreement()
    return cohort
