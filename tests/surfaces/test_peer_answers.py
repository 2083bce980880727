"""Every convention against stored answers from outside segsight. make_peer_answers.py says how each was obtained."""

import pandas
import pytest
from peer_cases import ANSWERS, CASES, TOLERANCE_MM

import segsight
from segsight.surfaces.conventions import CONVENTIONS

STORED = pandas.read_csv(ANSWERS, dtype={"version": str, "checksum": str})
ROUNDING = 1e-5  # Some tools work in single precision.
SAMPLED_SHAPES = ("circles-2d", "spheres-3d")
SAMPLING_MM = 0.05  # A twentieth of a voxel: a mask does not say exactly where the shape behind it lay.

# Where segsight is known to differ, its value less the outside one, by library, case and metric.
KNOWN_GAPS_MM = {
    # plastimatch's distance map is approximate, and too long in places. Brute force checks the same cases exactly.
    ("plastimatch", "plain-3d", "masd"): -0.002499,
    ("plastimatch", "thick-3d", "masd"): -0.001703,
    ("plastimatch", "border-3d", "masd"): -0.004545,
    ("plastimatch", "border-3d", "hd95"): -0.094751,
    ("plastimatch", "islands-3d", "masd"): -0.000088,
    ("plastimatch", "speckle-3d", "masd"): -0.017725,
    ("plastimatch", "speckle-3d", "hd95"): -0.067834,
    ("plastimatch", "spheres-3d", "masd"): -0.000132,
    # From a single voxel, the rank is -1. plastimatch then takes 0, and segsight the one distance that there is.
    ("plastimatch", "voxel-3d", "hd95"): 2.408319,
    ("plastimatch", "two-voxels-3d", "hd95"): 3.0,
    # A fifth of a circle lies within 5% of the largest distance, so HD95 follows the outline's worst error there.
    ("closed form", "circles-2d", "hd95"): 0.265134,
}


def test_the_masks_are_those_that_were_answered():
    stored = set(zip(STORED["case"], STORED["checksum"], strict=True))
    assert stored == {(name, case.checksum) for name, case in CASES.items()}


@pytest.mark.parametrize("convention", sorted({*CONVENTIONS, *STORED["convention"]}))
def test_a_convention_gives_the_outside_answers(convention):
    answers = STORED[STORED["convention"] == convention]
    assert "hd95" in set(answers["metric"]), f"Add a source for {convention} to make_peer_answers.py, and run it."
    for name, rows in answers.groupby("case"):
        case = CASES[name]
        result = segsight.evaluate(
            case.reference, case.prediction, spacing=case.spacing, convention=convention, tolerance=TOLERANCE_MM
        )
        for row in rows.itertuples():
            source = row.library, name, row.metric
            is_estimate = row.library == "closed form" and name in SAMPLED_SHAPES
            expected = row.value + KNOWN_GAPS_MM.get(source, 0)
            slack = SAMPLING_MM if is_estimate else ROUNDING
            assert result.score(row.metric) == pytest.approx(expected, abs=slack), source
