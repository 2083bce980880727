"""What the statistics count: cases, patients, series or the subjects of registered pairs."""

import itertools

import numpy as np
import pytest
from bars import dice_of, saved, scored
from phantoms import organs, save

import segsight


def named(pattern):
    return [pattern.format(*numbers) for numbers in itertools.product(range(6), range(3))]


@pytest.mark.parametrize(
    ("pattern", "unit"),
    [
        ("patient{}_slice{:02}", "patient"),
        ("Patient_{:02}_{:04}", "patient"),
        ("sub-{:02}_ses-{}", "subject"),
        ("liver_{}_frame{}", "scan"),
        ("siteA_patient{}_z{}", "patient"),
        ("train_{:03}_slice{:02}", "scan"),
        ("sub-{0}mu_ses-{1}", "subject"),
        ("wsi{0}_tile_{1}_{1}", "scan"),
    ],
)
def test_cases_are_grouped_where_their_names_say_so(pattern, unit):
    lengths = np.arange(18) ** 1.5 + 20
    cohort = scored({"a": lengths}, named(pattern))
    (row,) = cohort.summary("dice").itertuples()
    of_units = dice_of(lengths).reshape(6, 3).mean(axis=1)
    assert (row.per, row.n, row.sd) == (unit, 6, pytest.approx(of_units.std(ddof=1)))
    (note,) = cohort.unit_notes
    assert (f"The 18 cases count as 6 {unit}s" in note.text, list(note.remedies)) == (True, [{"per": "case"}])
    each = cohort.per("case")
    assert (each.summary("dice")["n"][0], each.unit_notes) == (18, [])


def test_a_bids_label_needs_no_number():
    cases = [f"sub-{label}_ses-{session}" for label in ("amu", "balgrist", "mgh") for session in range(2)]
    assert scored({"a": [50] * 6}, cases).summary("dice").loc[0, ["per", "n"]].tolist() == ["subject", 3]


def test_the_place_of_a_tile_is_no_scan():
    assert scored({"a": [50] * 18}, named("tile_{}_{}")).summary("dice")["n"][0] == 18


def test_the_slices_of_one_scan_are_one_unit():
    assert scored({"a": [50] * 18}, named("liver_3_slice{}{}")).summary("dice")["n"][0] == 1


@pytest.mark.parametrize("pattern", ["{1:04}_patient{0}", "img{1}_Patient{0}", "patient{:02}z{}"])
def test_a_subject_elsewhere_in_the_names_leads_to_an_offer(pattern):
    cohort = scored({"a": [50] * 18}, named(pattern))
    (note,) = cohort.unit_notes
    assert (cohort.summary("dice")["n"][0], list(note.remedies)) == (18, [{"per": "patient"}])
    assert cohort.per("patient").summary("dice").loc[0, ["per", "n"]].tolist() == ["patient", 6]


def test_asking_for_the_unit_that_the_names_give_keeps_two_sites_apart():
    cases = [f"site{site}_patient{patient}_frame{frame}" for site in "AB" for patient in range(3) for frame in range(2)]
    assert scored({"a": [50] * 12}, cases).per("patient").summary("dice")["n"][0] == 6


@pytest.mark.parametrize(
    "pattern",
    [
        "center_{:02}_{:04}",
        "fold{}_case{}x",
        "site{}_slice{}",
        "BraTS-GLI-{1}{0:04}-000",
        "case_{}{}",
        "case_2023_{}{}",
        "img_patch_{}{}",
        "Patient_1.2.840.{}{}",
    ],
)
def test_sites_folds_and_plain_numbers_group_nothing(pattern):
    cohort = scored({"a": [50] * 18}, named(pattern))
    assert (cohort.summary("dice")[["per", "n"]].to_numpy().tolist(), cohort.unit_notes) == ([["case", 18]], [])


def test_another_repeated_part_only_leads_to_an_offer(tmp_path, command):
    given = saved(tmp_path, {"a": range(50, 68)}, named("BraTS-GLI-{:05}-{:03}"))
    _, out, err = command("score", *given)
    assert ("n = 18 cases" in out, "--per prefix" in out + err) == (True, True)
    _, out, err = command("score", *given, "--per", "prefix")
    assert ("n = 6 subjects" in out, "--per prefix" in out + err) == (True, False)


def test_the_frames_of_a_series_are_one_unit(tmp_path):
    for case in range(3):
        save(tmp_path / f"truth/c{case}.nii", np.stack([organs()] * 4, axis=-1))
        save(tmp_path / f"model/c{case}.nii", np.stack([organs(shift=case + frame % 2) for frame in range(4)], axis=-1))
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", frames="all")
    assert (len(cohort.cases), cohort.summary("dice").loc[0, ["per", "n"]].tolist()) == (12, ["series", 3])


def registered(tmp_path, pairs):
    rows = ["case,fixed_labels,moving_labels,warped_labels"]
    for number, (moving, fixed) in enumerate(pairs):
        for subject in (moving, fixed):
            save(tmp_path / f"s{subject}.nii", organs(shift=subject % 3))
        save(tmp_path / f"w{number}.nii", organs(shift=moving % 2))
        rows.append(f"pair{number:02},s{fixed}.nii,s{moving}.nii,w{number}.nii")
    (tmp_path / "pairs.csv").write_text("\n".join(rows))
    return segsight.evaluate_registration(manifest=tmp_path / "pairs.csv")


def test_an_atlas_that_all_pairs_share_is_no_unit(tmp_path):
    cohort = registered(tmp_path, [(subject, 0) for subject in range(1, 8)])
    assert (cohort.unit_notes, cohort.summary("dice")["n"][0]) == ([], 7)


def test_separate_sets_of_subjects_count_as_groups(tmp_path):
    cohort = registered(tmp_path, [(0, 1), (1, 0), (2, 3), (3, 2)])
    assert "The 4 cases count as 2 groups" in cohort.unit_notes[0].text


def test_pairs_that_share_subjects_are_resampled_by_subject(tmp_path):
    cohort = registered(tmp_path, list(itertools.permutations(range(4), 2)))
    assert "The 12 pairs share 4 subjects" in cohort.unit_notes[0].text
    assert cohort.summary("dice")["ci_low"].isna().all()
    assert cohort.per("case").summary("dice")["ci_low"].notna().all()
