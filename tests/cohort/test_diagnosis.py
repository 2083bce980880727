"""Findings, the error budget and the maps, against faults that were planted and masks that were really corrected."""

import itertools
import pickle
import shutil

import nibabel
import numpy as np
import pandas
import planted
import pytest
from phantoms import ball, folders, organs, save, stored_as
from planted import cohort_folders, named
from scipy import ndimage, spatial
from skimage import measure

import segsight
from segsight.cohort.diagnosis.patterns import FALSE_CLAIMS
from segsight.cohort.statistics.significance import LEVEL
from segsight.library.diagnosing import diagnose
from segsight.sample_data import FOLDER
from segsight.study.running import analyses, workers
from segsight.surfaces.meshes import Mesh
from segsight.wording.findings import whose_shape


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    cohort_folders(folder := tmp_path_factory.mktemp("planted"))
    return folder


@pytest.fixture(scope="module")
def cohort(root):
    return segsight.evaluate_cohort(root / "truth", root / "model", names=planted.NAMES, metadata=root / "cases.csv")


def test_each_planted_fault_is_found_located_and_ranked_by_its_cost(cohort):
    found = cohort.findings()
    by_key = {(row.structure, row.kind): row for row in found.itertuples()}
    islands, dent = by_key["kidney", "stray island"], by_key["liver", "under-segmentation"]
    ribs = [by_key[f"{side} rib", "taken for another structure"] for side in ("left", "right")]
    (site,) = found[found["kind"] == "subgroup"].itertuples()
    assert (islands.cases, dent.cases, dent.place) == (named(planted.ISLANDS), named(planted.DENTED), "at the left end")
    assert [(rib.place, rib.cases) for rib in ribs] == [
        (f"{side} rib", named(planted.SWAPPED)) for side in ("right", "left")
    ]
    assert (site.attribute, site.place, site.cases) == ("site", "D", named(planted.BAD_SITE))
    assert found["cost"].is_monotonic_decreasing

    scores = cohort.table.pivot(index="case", columns="name", values="hd95")
    assert islands.text.endswith(f"of the kidney's mean HD95 of {scores['kidney'].mean():.2f} mm, in 2 of 24 cases.")
    for finding in (islands, dent, *ribs):  # Corrected, a case scores about as the sound ones do.
        own = scores[finding.structure]
        assert 4 * finding.cost == pytest.approx((own[finding.cases] - own.min()).sum() / 24, rel=0.15)
    confusions = cohort.confusions()
    assert confusions[["structure", "taken_for", "cases"]][:2].sort_values("structure").to_numpy().tolist() == [
        ["left rib", "right rib", 3],
        ["right rib", "left rib", 3],
    ]
    for failure in cohort.failures().query("kind == 'stray island'").itertuples():
        stored = nibabel.load(cohort.cases[failure.case].shared["reference"])
        assert np.linalg.norm(nibabel.affines.apply_affine(stored.affine, failure.voxel) - [6, 49, 6]) <= 4


def test_the_map_shows_the_dent_and_lists_its_cases(cohort):
    errors = cohort.error_map("liver")
    shape, wrong, mean = errors.at(errors.worst_vertex)
    assert (sorted(wrong.index), shape.typical, mean < -3) == (named(planted.DENTED), "", True)
    assert errors.vertices[errors.worst_vertex, 0] < -13
    assert np.ptp(errors.vertices, axis=0) == pytest.approx([32, 22, 18], abs=1.5)
    assert np.abs(errors.means[errors.vertices[:, 0] > 0]).max() < 0.5
    assert (np.sum(Mesh(errors.vertices, errors.faces).normals(np.eye(3)) * errors.vertices, axis=1) > 0).all()
    for case in wrong.index:
        stored = nibabel.load(cohort.cases[case].shared["reference"])
        place = nibabel.affines.apply_affine(stored.affine, errors.voxel(errors.worst_vertex, case))
        assert np.linalg.norm(place - [6, 18, 14]) < 9


@pytest.mark.long
def test_false_findings_stay_within_the_stated_rate(tmp_path):
    """Each of the 200 cohorts is a seeded draw of 24 from 600 cases, with sites and ages of its own."""
    pool = segsight.evaluate_cohort(*cohort_folders(tmp_path, 600, planted=False), metrics="hd95")
    assert pool.subgroups().empty
    places = groups = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        table = {"case": rng.choice(list(pool.cases), 24, replace=False), "drawn": "yes"}
        table |= {"site": rng.permutation(list("ABCD") * 6), "age": rng.integers(20, 90, 24)}
        found = pool.with_metadata(pandas.DataFrame(table)).where(drawn="yes").findings()
        assert set(found["kind"]) <= {"under-segmentation", "over-segmentation", "subgroup"}
        groups += (found["kind"] == "subgroup").any()
        places += found["place"].str.contains("at the|all round").any()
    assert (places <= 200 * FALSE_CLAIMS, groups <= 200 * LEVEL) == (True, True)


@pytest.mark.parametrize("convention", ["monai", "deepmind"])
def test_each_budget_figure_is_the_score_of_masks_that_were_corrected(tmp_path, convention):
    rng, keys, shape = np.random.default_rng(1), ["dice", "hd95", "nsd", "rvd"], (34, 30, 26)
    for number in range(6):
        truth = ball(shape, (12, 14, 12), 10) * np.uint8(1)
        truth[ball(shape, (28, 6, 6), 3)] = 1
        truth[ball(shape, (27, 22, 17), 5)] = 2
        answer = np.roll(truth, rng.integers(-1, 2, 3), (0, 1, 2))
        for centre, radius, label in (
            ((12, 14, 12), 4, 0), ((28, 6, 6), 5, 0), ((3, 26, 23), 2, 1), ((12, 3, 12), 5, 0), ((12, 25, 12), 4, 1),
            ((27, 22, 17), 8, 0), ((27, 22, 19), 4, 1), ((3, 2, 2), 2, 3),
        ):  # fmt: skip
            if rng.random() < 0.55:
                answer[ball(shape, centre, radius)] = label
        save(tmp_path / f"truth/{number}.nii", truth), save(tmp_path / f"model/{number}.nii", answer)
    (tmp_path / "model/5.nii").unlink()
    options = {"metrics": keys, "convention": convention}
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", **options)
    listed, budgets = cohort.failures(), {key: cohort.error_budget(key, misses=50) for key in keys}
    assert set(listed["kind"]) == set(budgets["dice"]["kind"])
    for kind in set(listed["kind"]):
        for label in (1, 2, 3):
            folder = tmp_path / f"{kind} {label}"
            for case in cohort.cases.values():
                truth = np.asarray(nibabel.load(case.shared["reference"]).dataobj)
                path = case.methods["model"].get("prediction")
                answer = np.asarray(nibabel.load(path).dataobj) if path else np.zeros_like(truth)
                result = segsight.evaluate(case.shared["reference"], answer, labels=[label], **options)
                right, rows = answer == label, listed.query("case == @case.name and label == @label and kind == @kind")
                numbers = range(len(result.failures())) if kind == "no usable file" and not path else rows["number"]
                for number in numbers:
                    voxels = tuple(result.failures()[number].mask.voxels().T)
                    right[voxels] = truth[voxels] == label
                save(folder / f"truth/{case.name}.nii", truth == label), save(folder / f"model/{case.name}.nii", right)
            table = segsight.evaluate_cohort(folder / "truth", folder / "model", **options).table
            for key, budget in budgets.items():
                (figure,) = budget.query(f"kind == @kind and structure == 'label {label}'")["if_corrected"]
                scores = table[key].abs().replace(np.inf, 50 if key == "hd95" else np.nan)
                assert figure == pytest.approx(scores.mean(), abs=1e-9, nan_ok=True), (kind, label, key)


def test_the_hippocampus_is_one_whatever_the_files_orientation(data, tmp_path):
    source, maps = data / "msd_hippocampus", []
    for number, path in enumerate(sorted((source / "derived/demons_labels").iterdir())):
        for side, stored in (("truth", source / "labels" / path.name), ("model", path)):
            save(tmp_path / side / path.name, stored_as(nibabel.load(stored), ["LPS", "PIR", "SLA", "AIL"][number % 4]))
    for sides in ((source / "labels", source / "derived/demons_labels"), (tmp_path / "truth", tmp_path / "model")):
        maps.append(segsight.evaluate_cohort(*sides, cases="predicted").error_map())
    gaps, nearest = spatial.KDTree(maps[0].vertices).query(maps[1].vertices)
    assert (gaps.max() < 0.3, np.abs(maps[0].means[nearest] - maps[1].means).mean() < 0.02) == (True, True)

    def centred(points):
        return points - (points.min(axis=0) + points.max(axis=0)) / 2

    def gap(points, other):
        return (spatial.KDTree(other).query(points)[0].mean() + spatial.KDTree(points).query(other)[0].mean()) / 2

    real = []
    for stored in map(nibabel.load, (source / "labels").iterdir()):
        vertices = measure.marching_cubes(np.pad(stored.get_fdata() > 0, 1), 0.5)[0]
        real.append(centred(nibabel.affines.apply_affine(stored.affine, vertices)))
    # The real ones are more like the map than like each other, and its head is in front of and below its tail.
    among = np.mean([gap(*pair) for pair in itertools.combinations(real, 2)])
    assert np.mean([gap(centred(maps[1].vertices), one) for one in real]) < among
    head, tail = maps[1].middles
    assert (head[1] > tail[1] + 12, head[2] < tail[2] - 4, whose_shape(maps[1])) == (
        True,
        True,
        "The mean shape of 9 cases.",
    )


def test_unlike_shapes_are_shown_by_the_most_typical_case_and_flat_ones_as_an_outline(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(8):
        blobs = ndimage.gaussian_filter(rng.normal(size=(60, 50)), 2.5) > 0.12
        for side, mask in (("truth", blobs), ("model", np.roll(blobs, 3, 0))):
            (tmp_path / side).mkdir(exist_ok=True)
            np.save(tmp_path / f"{side}/c{number}.npy", mask)
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    errors = cohort.error_map()
    assert (
        whose_shape(errors)
        == f"The shapes of the 8 cases are too unlike for a mean. This is the most typical, {errors.shapes[0].typical}."
    )
    assert (errors.vertices.shape[1], len(segsight.plots.error_map(cohort, colouring="share").axes)) == (2, 2)
    recall = cohort.lesion_recall()
    parts = [ndimage.label(np.load(path), np.ones((3, 3)))[0] for path in (tmp_path / "truth").iterdir()]
    sizes = np.concatenate([np.bincount(one.ravel())[1:] for one in parts])
    assert recall["lesions"].tolist() == [
        ((sizes >= row.size_from) & (sizes < row.size_to)).sum() for row in recall.itertuples()
    ]
    assert recall["found"].sum() == (cohort.lesions()["kind"] == "found").sum()


def test_one_saved_pass_answers_every_question(tmp_path, monkeypatch):
    truth, *methods = folders(tmp_path, 4)
    examined, examine = [], analyses.examine
    monkeypatch.setattr(analyses, "examine", lambda *given: examined.append(1) or examine(*given))

    def ask(cohort):
        tables = cohort.findings(), cohort.error_budget("dice"), cohort.confusions(), cohort.lesion_recall()
        return [table.to_csv() for table in tables], cohort.error_map("label 1", "a").means.tolist()

    cohort = segsight.evaluate_cohort(truth, methods, save=tmp_path / "s.segsight")

    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        diagnose(cohort, workers.Resources(jobs=1, progress=interrupt))
    examined.clear()
    first = ask(segsight.Cohort.open(tmp_path / "s.segsight"))
    assert len(examined) == 2 * 2 * 2
    shutil.rmtree(truth)
    assert (ask(segsight.Cohort.open(tmp_path / "s.segsight")), len(examined)) == (first, 8)


def test_a_command_that_diagnoses_reads_each_case_once(tmp_path, command, monkeypatch):
    truth, *methods = folders(tmp_path, 4)
    (methods[0] / "case001.nii.gz").unlink()
    apart = segsight.evaluate_cohort(truth, methods)
    expected = apart.error_budget()
    read, load = [], analyses.load
    monkeypatch.setattr(analyses, "load", lambda *given, **options: read.append(1) or load(*given, **options))
    assert "done already" not in command("score", truth, *methods, "--failures", "-o", tmp_path / "s.segsight")[2]
    together = segsight.Cohort.open(tmp_path / "s.segsight")
    pandas.testing.assert_frame_equal(together.table, apart.table)
    pandas.testing.assert_frame_equal(together.error_budget(), expected)
    assert len(read) == 4


def test_a_diagnosis_that_fails_costs_no_score(tmp_path, command, monkeypatch):
    def exhausted(*given):
        raise MemoryError

    truth, *methods = folders(tmp_path, 3)
    monkeypatch.setattr(analyses, "examine", exhausted)
    command("score", truth, *methods, "--failures", "-o", tmp_path / "s.segsight")
    saved = segsight.Cohort.open(tmp_path / "s.segsight")
    pandas.testing.assert_frame_equal(saved.table, segsight.evaluate_cohort(truth, methods).table)


def test_processes_give_what_threads_give(root, cohort, monkeypatch):
    monkeypatch.setattr(workers, "_PROCESSES_FROM", 0)
    here, examine = [], analyses.examine
    monkeypatch.setattr(analyses, "examine", lambda *given: here.append(1) or examine(*given))
    again = segsight.evaluate_cohort(root / "truth", root / "model", names=planted.NAMES)
    diagnose(again, workers.Resources(jobs=2))
    assert 0 < len(here) < len(again.table)  # The others were examined in another process.
    pandas.testing.assert_frame_equal(again.error_budget(), cohort.error_budget())


def test_bad_missing_and_changed_files_have_their_place_in_the_budget(tmp_path):
    truth, model = folders(tmp_path, 5, ["a"])
    (model / "case000.nii.gz").unlink()
    for path in (model / "case001.nii.gz", truth / "case002.nii.gz"):
        path.write_bytes(b"spoilt")
    cohort = segsight.evaluate_cohort(truth, model)
    save(model / "case003.nii.gz", organs(shift=3))
    with pytest.warns(UserWarning, match="case003 have changed"):
        first, changed = cohort.findings().iloc[0], cohort.patterns().changed
    assert (first["kind"], first["cases"]) == ("no usable file", ["case000", "case001"])
    assert (first["text"].endswith("in 2 of 3 cases."), changed) == (True, ("case003",))


def test_a_flawless_method_has_no_findings(tmp_path, command):
    truth, _ = folders(tmp_path, 3, ["a"])
    shutil.copytree(truth, tmp_path / "same")
    assert "Nothing stands out" in command("score", truth, tmp_path / "same", "--failures")[1]
    assert command("report", truth, tmp_path / "same", "-o", tmp_path / "r.html")[0] == 0


def test_the_command_and_the_report_give_the_library_s_findings(root, cohort, command, tmp_path):
    given = root / "truth", root / "model", "--names", root / "names.csv", "--metadata", root / "cases.csv"
    printed = " ".join(command("score", *given, "--failures")[1].split()).replace("- ", "-")
    command("report", *given, "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8").replace("&#39;", "'")
    assert len(cohort.findings()) >= 5
    assert [text for text in cohort.findings()["text"][:10] if text not in printed or text not in page] == []
    assert pickle.loads(pickle.dumps(cohort)).findings().equals(cohort.findings())
    status, out, err = command("score", *given, "--failures", "-o", "-")
    assert (status, "What to fix" in out, "What to fix" in err) == (0, False, True)


def test_the_sample_s_figures_draw():
    cohort = segsight.evaluate_cohort(FOLDER / "cohort/labels", FOLDER / "cohort/swin", cases="case_04,case_13,case_17")
    plots = segsight.plots
    bars = plots.error_budget(cohort).axes[0].patches
    assert max(bar.get_width() for bar in bars) == cohort.error_budget()["cost"][:8].max()
    assert plots.confusion_matrix(cohort, "swin").axes[0].texts[0].get_text() == "2"
    assert sum(len(dots.get_offsets()) for dots in plots.bland_altman(cohort, by="volume").axes[0].collections) == 15
    assert plots.lesion_recall(cohort, by="volume").axes[0].patches
