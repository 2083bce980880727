"""A quick, seeded part of `python -m benchmarks calibration`."""

from dataclasses import replace
from functools import partial

import pytest

from benchmarks.calibration import checks, scores
from benchmarks.calibration.trials import Check, rates
from segsight.cohort.units import Sampling

BY_NAME = {f"{check.claim}: {check.design}": check for check in checks.CHECKS}
STUDIES = 80


@pytest.mark.parametrize(
    "name",
    [
        "Better: 12 slices of each patient",
        "Better: pairs that share subjects",
        "Better: skewed",
        "Better: tied",
        "Better: 3 runs against 3",
        "Better: 3 runs against 1",
        "Better in a structure: 4 methods, 5 structures",
        "Equivalent: independent",
        "A worse group: 12 slices of each patient",
        "Its cause: site and scanner coincide",
    ],
)
def test_a_claim_keeps_its_level_and_finds_a_planted_effect(name, tmp_path):
    found = rates(BY_NAME[name], 20, STUDIES, tmp_path)
    assert not BY_NAME[name].is_exceeded(found.false, STUDIES)
    assert found.power > 0.1
    assert all(share is None or share > 0.8 for share in (found.covers, found.mean_covers))


@pytest.mark.parametrize("design", [scores.clustered, scores.shared_subjects])
def test_counting_each_case_by_itself_would_be_caught(design, tmp_path):
    def each_by_itself(*arguments):
        return replace(design(*arguments), sampling=Sampling())

    check = Check("Better", "each by itself", partial(checks.better, each_by_itself))
    assert check.is_exceeded(rates(check, 10, STUDIES, tmp_path).false, STUDIES)


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["A place: 3 mm slices", "A worse group: 3 mm slices", "Unlike the humans: one is careless"]
)
def test_claims_on_masks_keep_their_level(name, tmp_path_factory):
    check = replace(BY_NAME[name], trial=partial(BY_NAME[name].trial, pool=150))
    found = rates(check, 30, 30, tmp_path_factory.getbasetemp())
    assert not check.is_exceeded(found.false, 30)
    assert found.power is None or found.power > 0
