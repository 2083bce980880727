"""One reading for each source, decided from all its files. What stays open is a question, and no failure."""

import errno
import json
import re
import sqlite3

import h5py
import matplotlib.pyplot as plt
import numpy as np
import pandas
import pytest
import SimpleITK
import tifffile
from phantoms import affine, ball, organs, save
from PIL import Image
from scipy import ndimage, special

import segsight
from segsight import Cohort, InputError, Question
from segsight.study.running import loading, readings

DISTANCE = np.hypot(*(np.indices((96, 96)) - 48))
# For each kind of score map: the logit's slope at the edge, and the highest score.
KINDS = {"sharp": (4, 1), "soft": (0.15, 1), "dim": (1, 0.7), "faint": (1, 0.05)}


def disc(radius, centre=(48, 48)):
    return ball((96, 96), centre, radius)


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def by_label(result):
    return result.table.set_index("label")["dice"].to_dict()


def picture(path, array):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.uint8(array)).save(path)
    return path


def array(path, values):
    path.parent.mkdir(exist_ok=True)
    np.save(path, values)


def scores(radius, kind, seed=0):
    slope, top = KINDS[kind]
    noise = 6 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=DISTANCE.shape), 2)
    return np.rint(255 * top * special.expit(slope * (radius + noise - DISTANCE)))


def means(cohort):
    return dict(cohort.ranking("dice")[["method", "mean"]].to_numpy())


@pytest.fixture
def score_pictures(tmp_path):
    """Two methods' folders, and the mean Dice of each by NumPy."""
    methods = {"better": (0, ["sharp", *["soft"] * 4, "dim", "dim", "faint"]), "worse": (4, ["sharp"] * 7 + ["faint"])}
    expected = {}
    for method, (error, kinds) in methods.items():
        maps = [scores(16 + case + error, kind, case) for case, kind in enumerate(kinds)]
        for case, grey in enumerate(maps):
            picture(tmp_path / f"truth/c{case}.png", 255 * disc(16 + case))
            picture(tmp_path / f"{method}/c{case}.png", grey)
        expected[method] = np.mean([dice(disc(16 + case), grey > 127.5) for case, grey in enumerate(maps)])
    return (tmp_path / "truth", [tmp_path / method for method in methods]), expected


@pytest.mark.parametrize("options", [{}, {"values": "scores"}, {"threshold": 0.5}, {"threshold": 127.5}])
def test_pictures_of_scores_are_all_cut_at_mid_grey(score_pictures, options):
    folders, expected = score_pictures
    cohort = segsight.evaluate_cohort(*folders, **options)
    assert means(cohort) == pytest.approx(expected)
    assert (len(cohort.table), cohort.leaderboard().order) == (16, ["better", "worse"])
    (note,) = cohort.gathered_notes(8)
    assert note.startswith("Each of better, worse holds") and "127.5" in note


def test_the_reading_is_shown_before_scoring_and_travels_with_the_results(score_pictures, tmp_path, command):
    (truth, methods), _ = score_pictures
    line = "better holds shades of grey, thresholded at mid-grey, 127.5."
    assert f"The reference holds one structure.\n{line}" in command("pairs", truth, *methods)[1]
    command("score", truth, *methods, "-o", tmp_path / "s.csv")
    assert pandas.read_csv(tmp_path / "s.csv")["notes"][0] == line
    saved = Cohort.open(tmp_path / "s.segsight")
    assert line in saved.readings
    # Alone, the faint file would be a question. Every later pass reads it as the scores did.
    assert saved.lesions().query("case == 'c7'")["kind"].tolist() == ["missed"] * 2


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("telling", [0, 6, 13])
def test_evidence_outside_the_sample_has_only_what_it_changes_scored_again(tmp_path, monkeypatch, jobs, telling):
    """The sample sees only masks of 0 and 1, and of 0 and 255. One file then shows that all are scores."""
    for case in range(14):
        grey = scores(20, "soft") if case == telling else disc(20) * (1 if case in (1, 12) else 255)
        picture(tmp_path / f"truth/c{case:02}.png", 255 * disc(20))
        picture(tmp_path / f"model/c{case:02}.png", grey)
    monkeypatch.setattr(readings, "sample_of", lambda cases: [one for one in cases if one.name in ("c01", "c02")])
    read, load_case = [], loading.load_case
    monkeypatch.setattr(loading, "load_case", lambda *given, **more: read.append(given[0]) or load_case(*given, **more))
    given = tmp_path / "truth", tmp_path / "model"
    table = segsight.evaluate_cohort(*given, jobs=jobs, save=tmp_path / "s.segsight").table
    expected = [dice(disc(20), scores(20, "soft") > 127.5) if n == telling else n not in (1, 12) for n in range(14)]
    assert table["dice"].tolist() == pytest.approx(np.array(expected, float))
    assert {name for name in read if read.count(name) > 1} == {"c01", "c12", f"c{telling:02}"}
    read.clear()
    assert segsight.evaluate_cohort(*given, save=tmp_path / "s.segsight").table.equals(table)
    assert read == []


def test_cases_that_join_saved_ones_are_read_alike_or_refused(score_pictures, tmp_path):
    (truth, (better, _)), _ = score_pictures
    kept = {"save": tmp_path / "s.segsight"}
    segsight.evaluate_cohort(truth, better, cases=["c1"], **kept)
    assert segsight.evaluate_cohort(truth, better, cases=["c7"], **kept).table["status"].tolist() == ["missed"]
    picture(better / "c0.png", disc(16))
    kept = {"save": tmp_path / "t.segsight"}
    segsight.evaluate_cohort(truth, better, cases=["c0"], **kept)
    with pytest.raises(InputError, match="Score them all together"):
        segsight.evaluate_cohort(truth, better, cases=["c1", "c2"], **kept)
    assert list(Cohort.open(kept["save"]).cases) == ["c0"]


@pytest.mark.parametrize(("moved", "again", "methods"), [(1, "c0", ["a", "b"]), (3, "c5", ["a"])])
def test_a_case_that_is_scored_again_leaves_the_saved_questions_as_they_are(tmp_path, moved, again, methods):
    for case in range(6):
        for folder in ("truth", "a", "b"):
            size = 2 if folder == "b" and case < moved else 1
            save(tmp_path / f"{folder}/c{case}.nii", organs(), affine((size,) * 3))
    given, kept = (tmp_path / "truth", [tmp_path / "a", tmp_path / "b"]), tmp_path / "s.segsight"
    for cases in ((), [again]):
        segsight.evaluate_cohort(*given, cases=cases, save=kept)
        assert Cohort.open(kept).methods == methods


def test_cases_of_other_methods_do_not_join_the_saved_ones(with_logits, tmp_path):
    truth, (soft, raw, _) = with_logits
    (raw / "c3.npy").rename(raw / "c3_pred.npy")
    array(raw / "c3_seg.npy", disc(20))
    kept = tmp_path / "s.segsight"
    assert list(segsight.evaluate_cohort(truth, [soft, raw], save=kept).questions) == ["raw"]
    with pytest.raises(InputError, match="for other methods"):
        segsight.evaluate_cohort(truth, [soft, raw], cases=["c0"], save=kept)
    assert len(Cohort.open(kept).table) == 5


@pytest.fixture
def with_logits(tmp_path):
    for case in range(5):
        array(tmp_path / f"truth/c{case}.npy", disc(20))
        array(tmp_path / f"soft/c{case}.npy", special.expit(22.1 - DISTANCE))
        for method in ("raw", "other"):
            array(tmp_path / f"{method}/c{case}.npy", 24.1 - DISTANCE)
    return tmp_path / "truth", [tmp_path / method for method in ("soft", "raw", "other")]


def test_a_method_with_a_question_has_no_scores_and_the_others_do(with_logits, tmp_path, command):
    truth, methods = with_logits
    cohort = segsight.evaluate_cohort(truth, methods, save=tmp_path / "kept.segsight")
    for one in (cohort, Cohort.open(tmp_path / "kept.segsight")):
        assert (one.methods, set(one.summary()["method"]), list(one.questions)) == (
            ["soft"],
            {"soft"},
            ["raw", "other"],
        )
        assert (len(one.problems), set(one.error_budget()["method"])) == (0, {"soft"})
    (question,) = set(cohort.questions.values())
    assert question.startswith("All 10 files of raw, other hold what looks like logits")

    # A threshold of 0 for all would fill the other method's probabilities, so it is not what is offered.
    assert question.remedies == ({"by_method": {"raw": {"threshold": 0}, "other": {"threshold": 0}}},)
    expected = {name: dice(disc(20), radius >= DISTANCE) for name, radius in (("soft", 22.1), ("raw", 24.1))}
    answered = segsight.evaluate_cohort(truth, methods, **question.remedies[0])
    assert means(answered) == pytest.approx(expected | {"other": expected["raw"]})
    status, printed, said = command("score", truth, *methods, "--summary", tmp_path / "t.md")
    assert (status, said.count("looks like logits"), "ranks first" in printed) == (1, 1, False)
    assert "until a question is answered: raw, other" in (tmp_path / "t.md").read_text()
    flag = re.search(r"\(--by-method '(.*)'\)", said)[1]
    assert command("score", truth, *methods, "--by-method", flag)[0] == 0


def test_a_question_that_leaves_no_method_is_raised_and_keeps_the_saved_marks(with_logits, tmp_path, command):
    truth, (_, raw, _) = with_logits
    kept = tmp_path / "kept.segsight"
    segsight.evaluate_cohort(truth, raw, threshold=0, save=kept).review("c1", "raw", "mark", "Reject")
    with pytest.raises(Question) as question:
        segsight.evaluate_cohort(truth, raw, save=kept)
    assert question.value.remedies == ({"threshold": 0},)
    assert command("score", truth, raw)[0] == 2
    assert Cohort.open(kept).reviews()["c1", "raw"].mark == "Reject"


@pytest.mark.parametrize("odd", ["scan", "logits", "unlabelled", "damaged", "moved"])
def test_one_odd_file_is_its_method_s_failure(tmp_path, odd):
    for case in range(4):
        save(tmp_path / f"truth/c{case}.nii", organs())
        save(tmp_path / f"model/c{case}.nii", organs())
    path, noise = tmp_path / "model/c2.nii", np.random.default_rng(0).normal(size=organs().shape)
    match odd:
        case "scan":
            save(path, np.int16(1000.0 * organs() - 1000 + 20 * noise))
        case "logits":
            save(path, 5 * noise)
        case "unlabelled":
            save(path, np.int16(organs()) - 1)
        case "damaged":
            path.write_bytes(path.read_bytes()[:500])
        case "moved":
            save(path, organs(), affine((2, 2, 2)))
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    assert (cohort.questions, cohort.problems["case"].tolist(), means(cohort)) == ({}, ["c2"], {"model": 0.75})


def test_a_channel_that_only_one_file_has_is_scored(tmp_path):
    for case in range(9):
        truth = np.pad(disc(20) + 2 * disc(5, (10, 10)), 20 if case else 0)  # The smallest file is not sampled.
        channels = [truth != 1, truth == 1] if case else [truth == label for label in range(3)]
        array(tmp_path / f"truth/c{case}.npy", truth)
        array(tmp_path / f"model/c{case}.npy", np.float32(channels))
    table = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model").table
    assert table.query("case == 'c0'")["dice"].tolist() == [1, 1]


def test_a_mapping_leaves_a_rater_s_white_the_reference_s_structure():
    truth, raters = np.uint8(disc(20)), {"second": np.uint8(255 * disc(20))}
    result = segsight.evaluate(truth, 2 * truth, raters=raters, mapping={2: 1}, consensus="majority")
    assert by_label(result) == {1: 1}


def test_label_1_stands_for_white_in_names_and_tolerances():
    options = {"names": {1: "liver"}, "labels": ["liver"], "tolerance": {1: 6}, "metrics": "nsd"}
    table = segsight.evaluate(np.uint8(255 * disc(20)), disc(24), **options).table
    assert table[["label", "name", "nsd"]].to_numpy().tolist() == [[255, "liver", 1]]


def test_one_photograph_does_not_turn_masks_into_faint_scores(tmp_path):
    for case in range(6):
        picture(tmp_path / f"truth/c{case}.png", 255 * disc(20))
        picture(tmp_path / f"model/c{case}.png", scores(20, "soft") if case == 3 else disc(20))
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    assert (cohort.problems["case"].tolist(), cohort.table["dice"].dropna().tolist()) == (["c3"], [1] * 5)


def test_files_that_all_lie_on_another_grid_are_one_question(tmp_path):
    for case in range(4):
        for folder, matrix in (("truth", affine()), ("good", affine()), ("bare", np.eye(4))):
            save(tmp_path / f"{folder}/c{case}.nii", organs(), matrix)
    given = tmp_path / "truth", [tmp_path / "good", tmp_path / "bare"]
    cohort = segsight.evaluate_cohort(*given)
    assert (cohort.methods, "in 4 of its 4 cases" in cohort.questions["bare"]) == (["good"], True)
    (remedy,) = cohort.questions["bare"].remedies
    assert means(segsight.evaluate_cohort(*given, **remedy)) == {"good": 1, "bare": 1}


def test_files_that_fail_for_one_cause_get_one_line(tmp_path, command):
    for case in range(50):
        array(tmp_path / f"truth/c{case:02}.npy", disc(20))
        array(tmp_path / f"model/c{case:02}.npy", np.where(disc(20), 1, np.nan if case > 1 else 0))
    status, _, said = command("score", tmp_path / "truth", tmp_path / "model")
    assert (status, said.count("holds NaN")) == (1, 1)
    assert "48 cases (c02, c03, c04 and 45 more), model. In c02: The prediction cannot be read: c02.npy" in said


def test_a_class_of_six_pixels_is_no_stray(tmp_path):
    reference = 63 * disc(14, (25, 25)) + 189 * disc(12, (70, 25)) + 252 * disc(12, (70, 70))
    prediction = reference.copy()
    reference[20:22, 70:73], prediction[20:22, 70:73] = 126, 63
    result = segsight.evaluate(picture(tmp_path / "r.png", reference), picture(tmp_path / "p.png", prediction))
    assert by_label(result) == {level: dice(reference == level, prediction == level) for level in (63, 126, 189, 252)}
    assert result.notes == ()


def test_a_level_that_is_drawn_in_any_file_is_no_stray(tmp_path):
    speck = 255 * disc(20)
    speck[3, 3] = 100
    for case, labels in enumerate([speck, 255 * disc(20) + 100 * disc(5, (8, 8))]):
        for folder in ("truth", "model"):
            picture(tmp_path / f"{folder}/c{case}.png", labels)
    assert segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model").table["label"].tolist() == [100, 255] * 2
    assert list(by_label(segsight.evaluate(*[tmp_path / "truth/c0.png"] * 2))) == [255]


def test_masks_in_two_tones(tmp_path):
    truth, answer = disc(20), disc(20, (48, 52))
    tinted = Image.fromarray(np.uint8(answer))
    tinted.putpalette([4, 2, 4, 252, 254, 252])
    tinted.save(tmp_path / "tinted.gif")
    plt.imsave(tmp_path / "viridis.png", answer)
    for name, background in (("tinted.gif", "0x040204"), ("viridis.png", "0x440154")):
        for options in ({}, {"background": background}):
            result = segsight.evaluate(picture(tmp_path / "r.png", 255 * truth), tmp_path / name, **options)
            assert by_label(result) == {255: dice(truth, answer)}


def test_files_for_each_structure_share_one_reading(tmp_path):
    for organ, kind in (("liver", "soft"), ("spleen", "faint")):
        picture(tmp_path / f"truth/{organ}.png", 255 * disc(20))
        picture(tmp_path / f"model/{organ}.png", scores(20, kind))
    result = segsight.evaluate(tmp_path / "truth", tmp_path / "model", per_structure=True)
    assert result.table["dice"].tolist() == [dice(disc(20), scores(20, "soft") > 127.5), 0]


@pytest.mark.parametrize("shape", [(24, 28, 32), (24, 24, 24)])
def test_nnunet_s_probabilities(tmp_path, shape):
    truth = ball(shape, (6, 12, 18), 4)
    np.savez(tmp_path / "case.npz", probabilities=np.float32([0.9 - 0.8 * truth.T, 0.1 + 0.8 * truth.T]))
    assert by_label(segsight.evaluate(save(tmp_path / "case.nii.gz", truth), tmp_path / "case.npz")) == {1: 1}


def test_an_array_with_reversed_axes_is_a_question_for_its_cubes_too(tmp_path):
    for case, shape in enumerate([(24, 28, 32), (24, 24, 24)]):
        save(tmp_path / f"truth/c{case}.nii", truth := ball(shape, (6, 12, 18), 4))
        array(tmp_path / f"model/c{case}.npy", truth.T)
    with pytest.raises(Question, match="transposed") as question:
        segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    (remedy,) = question.value.remedies
    assert means(segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", **remedy)) == {"model": 1}


def test_nnunet_s_spacing_beside_a_tiff(tmp_path):
    for name, first in (("cells", 12), ("found", 14)):
        tifffile.imwrite(tmp_path / f"{name}.tif", np.uint8(ball((24, 24, 24), (first, 12, 12), 6)))
        (tmp_path / f"{name}.json").write_text(json.dumps({"spacing": [5, 1, 1]}))
    pair = tmp_path / "cells.tif", tmp_path / "found.tif"
    cohort = segsight.evaluate_cohort(*pair)
    assert (cohort.table["hd"][0], cohort.unit) == (10, "mm")
    (tmp_path / "found.json").write_text(json.dumps({"spacing": [4, 1, 1]}))
    assert cohort.run.has_changed("cells")


@pytest.mark.parametrize("ending", ["nii.gz", "mhd"])
def test_the_third_axis_of_a_2d_series_is_time(tmp_path, ending):
    truth = np.stack([disc(20 + frame) for frame in range(6)], axis=-1)
    answer = truth.copy()
    answer[..., 3] = disc(10)
    paths = [tmp_path / f"{name}.{ending}" for name in ("echo", "model", "scan")]
    for path, frames in zip(paths, (truth, answer, truth * np.arange(6)), strict=True):
        image = SimpleITK.GetImageFromArray(np.uint8(frames.T))
        image.SetSpacing((0.3, 0.3, 1))
        SimpleITK.WriteImage(image, path)
    expected = [dice(truth[..., frame], answer[..., frame]) for frame in range(6)]
    assert segsight.evaluate_cohort(*paths[:2], frames="all").table["dice"].tolist() == pytest.approx(expected)
    one = segsight.evaluate(*paths[:2], image=paths[2], frames=3)
    assert (one.score("dice"), one.score("hd")) == pytest.approx((expected[3], 13 * 0.3), rel=0.03)
    assert np.array_equal(one.case.image.array[..., 0], 3 * truth[..., 3])
    assert segsight.evaluate(truth, answer, frames=3).score("dice") == pytest.approx(expected[3])


def test_an_ome_tiff_that_lacks_planes_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "whole.ome.tif", organs(), metadata={"axes": "ZYX"})
    description = tifffile.tiffcomment(tmp_path / "whole.ome.tif")
    with tifffile.TiffWriter(tmp_path / "half.ome.tif", ome=False) as writer:
        for number, plane in enumerate(organs()[:10]):
            writer.write(plane, description=None if number else description, metadata=None)
    with pytest.raises(InputError, match="pages are missing"):
        segsight.evaluate(tmp_path / "whole.ome.tif", tmp_path / "half.ome.tif")


@pytest.mark.parametrize("mode", ["r", "r+", "a"])
def test_an_hdf5_file_that_is_open(tmp_path, mode):
    with h5py.File(tmp_path / "case.h5", "w") as file:
        file["label"] = organs()
    with h5py.File(tmp_path / "case.h5", mode):
        assert by_label(segsight.evaluate(tmp_path / "case.h5", organs())) == {1: 1, 2: 1}


def test_results_are_written_where_there_are_no_locks(with_logits, tmp_path, command, monkeypatch):
    fcntl = pytest.importorskip("fcntl")
    addresses, connect = [], sqlite3.connect

    def refuse(*given):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(
        sqlite3, "connect", lambda address, **more: addresses.append(address) or connect(address, **more)
    )
    truth, (soft, *_) = with_logits
    (tmp_path / "a?b #1").mkdir()
    assert command("score", truth, soft, "-o", tmp_path / "a?b #1/s.csv")[0] == 0
    assert (
        len(pandas.read_csv(tmp_path / "a?b #1/s.csv")) == len(Cohort.open(tmp_path / "a?b #1/s.segsight").table) == 5
    )
    assert all(address.endswith("?vfs=unix-dotfile") for address in addresses)
