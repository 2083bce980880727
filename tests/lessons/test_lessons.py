"""Each sentence of a lesson is tested on the engine's own output, over its controls' whole ranges."""

import itertools
import re
import shlex

import numpy as np
import pytest
from phantoms import affine, ball, image, organs, save
from scipy import ndimage, stats

import segsight
from segsight.failures.fragility import Caution
from segsight.lessons.advice import QUESTIONS, recommend
from segsight.lessons.altering import Alteration, steps_of
from segsight.lessons.course import COURSE
from segsight.lessons.guesses import GUESSES
from segsight.lessons.mistakes import MISTAKES
from segsight.lessons.sandbox import Sandbox
from segsight.scores.catalog import CATALOG

TESTED = {key: [] for key in COURSE}


def claims(key, *beginnings):
    """The test bears out the sentences that begin so."""
    TESTED[key] += beginnings
    return lambda test: test


def curves(key, over, **settings):
    every = [values(key, **settings | {over: value}) for value in COURSE[key].controls[over].values]
    return {name: np.array([one[name] for one in every]) for name in every[0]}


def values(key, **settings):
    return {reading.name: reading.value for reading in COURSE[key].example(**settings).readings}


def ends(key, name):
    every = COURSE[key].controls[name].values
    return every[0], every[-1]


def rises(curve, strictly=True):
    return (np.diff(curve) > 0).all() if strictly else (np.diff(curve) >= -1e-9).all()


@claims("overlap", "Every pixel is", "Dice and IoU fall", "A larger image")
@pytest.mark.parametrize(("shift", "size"), list(zip(ends("overlap", "shift"), ends("overlap", "image"), strict=True)))
def test_overlap(shift, size):
    moving, growing = curves("overlap", "shift", image=size), curves("overlap", "image", shift=shift)
    assert moving["Dice"].argsort(kind="stable").tolist() == moving["IoU"].argsort(kind="stable").tolist()
    assert rises(growing.pop("Specificity")) and not any(np.ptp(curve) for curve in growing.values())
    result = COURSE["overlap"].example(shift=shift, image=size).result
    assert sum(result.score(key) for key in ("tp", "fp", "fn", "tn")) == size**2


@claims("distances", "The Hausdorff distance", "HD95 is the length", "ASSD is the mean", "Where an image's edge")
@pytest.mark.parametrize("bulge", [*ends("distances", "bulge"), 9])
def test_distances(bulge):
    there, back = (
        np.linalg.norm(np.diff(COURSE["distances"].example(step=step, bulge=bulge).arrows, axis=1), axis=(1, 2))
        for step in ("P → R", "R → P")
    )
    assert there.mean() != back.mean()
    expected = [
        max(*there, *back),
        max(np.percentile(there, 95), np.percentile(back, 95)),
        np.mean([*there, *back]),
        (there.mean() + back.mean()) / 2,
    ]
    assert list(values("distances", bulge=bulge).values()) == pytest.approx(expected)
    rows = np.indices((20, 20))[0]
    side = segsight.evaluate(rows < 10, rows < 14).surfaces().prediction
    assert not side.distances[side.points[:, 0] == 0].any()


@claims("tolerance", "The normalised surface", "The histogram's curve", "Beyond the tolerance", "The added path length")
@pytest.mark.parametrize("bulge", ends("tolerance", "bulge"))
def test_tolerance(bulge):
    found, tolerances = curves("tolerance", "tolerance", bulge=bulge), COURSE["tolerance"].controls["tolerance"].values
    there, back = (side.distances for side in COURSE["tolerance"].example(bulge=bulge).result.surfaces().directions)
    assert found["NSD"] == pytest.approx([np.mean(np.append(there, back) <= one) for one in tolerances])
    assert ((found["NSD"] == 1) == (tolerances >= found["HD"])).all()
    reference = COURSE["tolerance"].example(bulge=bulge).result.surfaces().reference.distances
    assert found["APL"].tolist() == [(reference > one).sum() for one in tolerances]


@claims("myocardium", "Most of the ring", "HD95 follows")
def test_myocardium():
    found, result = curves("myocardium", "shift"), COURSE["myocardium"].example(shift=10).result
    ring = result.select().structure.reference
    assert 2 * ring.size / len(result.surfaces().reference.points) == pytest.approx(10, abs=1.6)  # Its thickness.
    assert found["Dice"].min() > 0.85
    assert (found["HD95"][0], rises(found["HD95"], False), found["HD95"][-1] > 6) == (0, True, True)
    side, worst = result.surfaces().worst()
    assert side.points[worst][1] > ring.centroid()[1] + 15


@claims("same-dice", "Both add", "One spreads", "The other piles")
def test_same_dice():
    found = curves("same-dice", "length")
    assert found["Dice, rim"].tolist() == found["Dice, spike"].tolist()
    assert found["HD95, rim"].max() < 3
    assert rises(found["HD95, spike"], False) and found["HD95, spike"][-1] > 25


@claims("outlier", "HD jumps", "HD95 ignores", "MONAI counts", "Slicer averages")
@pytest.mark.parametrize("gap", [*ends("outlier", "gap"), 30])
def test_outlier(gap):
    found, sizes = curves("outlier", "size", gap=gap), COURSE["outlier"].controls["size"].values
    cliffs = {name: np.argmax(curve > gap / 3) for name, curve in found.items()}
    assert 1 == cliffs["HD"] < cliffs["HD95, monai"] < cliffs["HD95, medpy"]
    before, after = found["HD95, monai"][cliffs["HD95, monai"] - 1 :][:2]
    assert after > (10 if gap >= 30 else 3) * before
    assert found["HD95, slicer"][-1] == pytest.approx(found["HD95, monai"][-1] / 2, rel=0.15)
    for name, sides in (("monai", slice(1, 2)), ("medpy", slice(2))):
        shares = []
        for size in sizes[cliffs[f"HD95, {name}"] - 1 :][:2]:
            surfaces = COURSE["outlier"].example(size=size, gap=gap).result.surfaces()
            distances = [surfaces.reference.distances, surfaces.prediction.distances][sides]
            shares.append((np.concatenate(distances) > 3).mean())
        assert 0.04 < shares[0] < shares[1] < 0.065


@claims("small", "HD is 1 mm", "Dice is 0.98")
def test_small():
    found = curves("small", "radius")
    assert set(found["HD"]) == set(found["NSD at 2 mm"]) == {1}
    assert (found["Dice"][0] < 0.7, round(found["Dice"][-1], 2)) == (True, 0.98)
    tiny = COURSE["small"].example(radius=2).result
    assert len(tiny.surfaces().reference.points) > tiny.select().structure.reference.size / 2


@claims("size", "Dice punishes", "The bias", "Once the masks part")
@pytest.mark.parametrize("growth", [1, 6, 10])
def test_size(growth):
    small, large, apart = values("size", growth=-growth), values("size", growth=growth), curves("size", "shift")
    assert small["Dice"] < large["Dice"]
    assert max(small["Bias"], small["RVD"]) < 0 < min(large["Bias"], large["RVD"])
    parted = apart["ASSD"][apart["Dice"] == 0]
    assert len(parted) > 4 and rises(parted)


@claims("holes", "The hole's rim", "Between the solid masks")
def test_holes():
    found = curves("holes", "hole")
    assert rises(-found["HD of the surfaces"][1:]) and found["HD of the surfaces"][0] == 0
    assert found["HD of the solids"].tolist() == list(COURSE["holes"].controls["hole"].values)


@claims("topology", "Dice counts pixels", "The count of components")
def test_topology():
    vessel, lesion = (curves("topology", "extent", case=case) for case in ("Cut vessel", "Missed lesion"))
    assert min(vessel["Dice"].min(), lesion["Dice"].min()) > 0.96
    assert vessel["Components error"].tolist() == [0] + [1] * 20
    assert (vessel["clDice"] <= vessel["Dice"]).all()
    assert lesion["Lesion recall"].tolist() == [1] + [2 / 3] * 20


@claims("thick", "Across slices", "NSD can then")
def test_thick():
    found = curves("thick", "thickness")
    assert (found["NSD"][0], values("thick")["NSD"] < 0.95, found["NSD"].min() < 0.8) == (1, True, True)
    assert found["HD95"][0] <= 2 < 3 * 1.5 < found["HD95"].max()
    for thickness, is_seen in ((1, True), (5, True), (8, False)):
        side = COURSE["thick"].example(thickness=thickness).result.surfaces().worst()[0]
        steps = np.abs(side.target.partners(side.points) - side.points)[:, 0]
        assert (side.distances >= steps * thickness - 1e-9).all() and steps.any() == is_seen


@claims("empty", "An empty mask", "Each hard case", "If a miss counts")
def test_empty():
    found = curves("empty", "skipped")
    assert rises(-found["B, misses dropped"])
    assert found["B, misses dropped"][0] > found["A"][0] > values("empty")["B, misses dropped"]
    assert (found["B, misses counted"] > found["A"]).all()
    assert np.isnan(COURSE["empty"].example(skipped=4).chart.series["B"]).sum() == 4


@claims("raters", "Three simulated raters", "The more they stray", "A model that strays less")
def test_raters():
    truth = curves("raters", "doubt", error=0)
    assert (truth["Model's Dice"][0], truth["Best raters'"][0]) == (1, 1)
    assert rises(-truth["Model's Dice"]) and (truth["Best raters'"][1:] < 1).all()
    for doubt, error in itertools.product(*(control.values for control in COURSE["raters"].controls.values())):
        found = values("raters", doubt=doubt, error=error)
        assert error >= doubt or found["Model's Dice"] > found["Worst raters'"]
    assert "below that of any" in COURSE["raters"].example(doubt=0.5, error=6).remark


@claims("winners", "A is always", "The mean feels", "Ranks and the paired test", "That is how")
def test_winners():
    lesson = COURSE["winners"]
    errors = lesson.example().chart.series
    assert errors == {"A": [3] * 20, "B": [2] * 19 + [24], "C": [1] * 13 + [8] * 7}
    assert np.diff(curves("winners", "blunder")["Mean HD, B"]) == pytest.approx(2 / 20)
    assert len({lesson.example(blunder=size).remark.partition(". ")[2] for size in range(10, 27, 2)}) == 1
    assert lesson.example().remark == "Best mean: A. Best mean rank: C. Significant by the paired test: B over A."
    p = [stats.wilcoxon(errors[first], errors[second]).pvalue for first, second in ("AB", "AC", "BC")]
    assert 3 * p[0] < 0.05 < min(p[1:])
    assert stats.rankdata(list(errors.values()), axis=0).mean(axis=1).argmin() == 2
    assert lesson.example(blunder=2, lapses=0).remark.startswith("Best mean: C. Best mean rank: C.")


@claims("landmarks", "The target registration", "It says nothing", "A rotation's error", "Spread out")
def test_landmarks():
    near, far = (curves("landmarks", "angle", spread=one) for one in ("Near the middle", "Spread out"))
    chords = 2 * np.sin(np.radians(COURSE["landmarks"].controls["angle"].values) / 2)
    assert (near["Mean TRE"], far["Largest TRE"]) == (
        pytest.approx(7.2 * chords, abs=1e-4),
        pytest.approx(42 * chords, abs=1e-4),
    )
    worst = near["Worst anywhere"]
    assert worst == pytest.approx(np.hypot(58, 48) * chords, abs=1e-4) == far["Worst anywhere"]
    assert (near["Largest TRE"] <= worst / 5).all() and (far["Largest TRE"] >= worst / 2).all()
    assert values("landmarks")["Largest TRE"] < 1


@claims("jacobian", "The determinant", "Where it falls", "SDlogJ, the spread", "The negated field")
def test_jacobian():
    found, pushes = curves("jacobian", "push"), np.array(COURSE["jacobian"].controls["push"].values)
    steepest = np.sqrt(2 / np.e) / 12  # Of the push's Gaussian.
    assert found["Least det J"] == pytest.approx(1 - steepest * pushes, abs=0.02)
    assert ((found["Folding"] > 0) == (found["Least det J"] <= 0)).all()
    smooth = found["SDlogJ"][found["Folding"] == 0]
    assert (smooth[0], len(smooth) > 5, rises(smooth), found["Folding"][-1] > 0) == (0, True, True, True)
    assert found["Largest inverse error"][0] == 0 and rises(found["Largest inverse error"])


@claims("registration", "MSE and the correlation", "Mutual information", "Labels see only")
def test_registration():
    for twist in ends("registration", "twist"):
        aligning = curves("registration", "aligned", twist=twist)
        assert all(map(rises, (aligning["MSE"], -aligning["NCC"], aligning["Dice"])))
        assert aligning["NMI"].argmax() == len(aligning["NMI"]) - 1
    for aligned in ends("registration", "aligned"):
        twisting = curves("registration", "twist", aligned=aligned)
        assert (np.ptp(twisting["Dice"]), twisting["Folding"][0], twisting["Folding"][-1] > 0) == (0, 0, True)


@claims("mistakes", "None of these", "All but one")
def test_each_mistake_gives_a_wrong_number_and_all_but_one_pass_a_perfect_prediction():
    passing = []
    for mistake in MISTAKES:
        right, wrong = curves("mistakes", "error", mistake=mistake).values()
        assert abs(wrong - right)[12] > 0.1 * right[12] and wrong[-1] != right[-1], mistake
        assert right[0] == (1 if MISTAKES[mistake].key == "dice" else 0), mistake
        passing.append(right[0] == wrong[0])
    assert passing.count(False) == 1


def test_every_third_point_makes_each_error_too_large():
    right, wrong = curves("mistakes", "error", mistake="Every third surface point").values()
    assert (wrong[right > 0] > right[right > 0]).all()


@pytest.mark.parametrize("error", [2, 12, 18])
def test_the_arrow_starts_in_the_middle_of_the_hole(error):
    example = COURSE["mistakes"].example(mistake="The worst error is on the boundary", error=error)
    ((start, end),) = example.arrows
    assert np.abs(start[:2] - (25, 62)).max() <= 1
    assert np.linalg.norm((end - start)[:2] * (2, 0.8)) == pytest.approx(example.readings[0].value)


@pytest.mark.parametrize("key", COURSE)
def test_no_sentence_is_left_without_a_test(key):
    """Its advice is one order, and so claims nothing."""
    sentences = re.split(r"(?<=\.) ", COURSE[key].notice)
    assert [one for one in sentences if not one.startswith(tuple(TESTED[key]))] == []
    assert COURSE[key].advice.count(". ") == 0


def test_no_lesson_shows_what_comes_later():
    order = list(COURSE)
    for number, lesson in enumerate(COURSE.values()):
        example = lesson.example()
        shown = {reading.metric.key for reading in example.readings} - {"hd95"}
        shown |= {"nsd"} if example.chart == "histogram" else set()
        assert [key for key in shown if order.index(CATALOG[key].lesson) > number] in ([], ["dice_mean"]), lesson.key
    assert (COURSE["overlap"].example().chart, "HD95" in COURSE["distances"].notice) == (None, True)


def test_every_link_leads_to_a_lesson_that_shows_that_metric():
    assert {Caution(topic, "").lesson for topic in ("cliff", "small", "edge", "steps")} <= set(COURSE)
    for metric in CATALOG.values():
        shown = [one.value for one in COURSE[metric.lesson].example().with_metric(metric) if one.metric is metric]
        assert np.isfinite(shown[0]), metric.key
    for key, words in {"tre_mean": "TRE", "sdlogj": "SDlogJ", "nmi": "NMI", "nsd": "NSD", "ice_max": "inverse"}.items():
        assert words in COURSE[CATALOG[key].lesson].notice


def test_the_released_lessons_keep_their_addresses():
    released = {
        "overlap": "shift image", "distances": "step bulge", "myocardium": "shift", "same-dice": "length",
        "outlier": "size gap", "small": "radius", "size": "growth shift", "holes": "hole", "topology": "case extent",
        "thick": "thickness tolerance", "empty": "skipped", "registration": "aligned twist",
        "mistakes": "mistake error",
    }  # fmt: skip
    assert {key: " ".join(COURSE[key].controls) for key in released} == released


def test_each_guess_has_the_answer_that_its_reason_gives():
    assert "".join(guess.preferred for guess in GUESSES) == "BAABBA"
    assert {guess.lesson for guess in GUESSES} <= set(COURSE)
    rim, _, speck, size, within, holes = (guess.example.result for guess in GUESSES)
    assert rim.score("fp", method="A") > rim.score("fp", method="B") > 0
    assert (speck.score("hd95", method="A"), speck.score("hd", method="A") > 10) == (0, True)
    assert [size.score("assd", method=name) for name in "AB"] == pytest.approx([4, 4], abs=0.5)
    assert (within.score("nsd", method="B"), within.score("dice", method="B") < within.score("dice", method="A")) == (
        1,
        1,
    )
    assert holes.score("fn", method="A") > holes.score("fn", method="B") > 0


@pytest.mark.parametrize("shape", [(40, 36, 20), (40, 36, 1)])
@pytest.mark.parametrize("growth", [-3, 2.5, 30])
def test_an_own_structure_is_grown_as_a_distance_map_grows_it(shape, growth):
    spacing, organ = (0.8, 1.1, 2.0), ball((40, 36, 20), (14, 18, 10), 8)[..., 10 * (shape[2] == 1) :][..., : shape[2]]
    result = segsight.evaluate(*[image(organ, affine(spacing))] * 2)
    made = Alteration(growth=growth).of(result, result.select()).select().structure.prediction
    inside, outside = (ndimage.distance_transform_edt(one, spacing) for one in (organ, ~organ))
    assert (made.to_array((0, 0, 0), shape) == (outside <= growth if growth > 0 else inside > -growth)).all()


@pytest.mark.parametrize("spacing", [(0.822266, 0.822266, 2.5), (3.3, 0.586, 0.586)])
def test_each_step_of_an_own_structure_s_controls_is_the_distance_that_it_says(spacing):
    organ = ball((40, 36, 20), (18, 18, 10), 6)
    result = segsight.evaluate(*[image(organ, affine(spacing))] * 2)
    sideways, finest = steps_of(result.select().aligned.grid)
    for step, change in ((finest, ndimage.binary_dilation), (-finest, ndimage.binary_erosion)):
        made = Alteration(growth=step).of(result, result.select()).select().structure.prediction
        cross = np.expand_dims(ndimage.generate_binary_structure(2, 1), np.argmax(spacing))
        assert (made.to_array((0, 0, 0), organ.shape) == change(organ, cross)).all()
    assert Alteration(shift=2 * sideways).of(result, result.select()).score("hd") == pytest.approx(2 * spacing[0])


def test_an_own_structure_is_shifted_and_given_an_island():
    labels = ball((90, 40, 20), (25, 20, 10), 6) * np.uint8(3)
    result = segsight.evaluate(image(labels, affine((1, 1, 1))), image(np.roll(labels, 2, 1), affine((1, 1, 1))))

    def score(metric, **changes):
        return Alteration(**changes).of(result, result.select(3)).score(metric)

    assert (score("hd"), score("hd", shift=4), score("hd", from_prediction=True)) == (0, 4, 2)
    assert (score("components_error", island=2), score("hd", island=2)) == (1, pytest.approx(23, abs=1))
    assert (score("dice", growth=-7), result.score("hd")) == (0, 2)


def test_the_sandbox_paints_and_erases():
    painted = Sandbox().cleared().painted("reference", [(10, 10, 0), (10, 30, 0)], 0.5, erase=False)
    assert (painted.reference.sum(), painted.example.result.table["status"][0]) == (21, "missed")
    assert painted.painted("reference", [(10, 20, 0)], 2, erase=True).reference.sum() == 16


def test_the_rule_that_is_advised_for_tiny_lesions_counts_one_of_a_single_voxel():
    rule = recommend(["lesions", "small"]).command.split()[-1]
    reference, prediction = np.zeros((2, 20, 20, 20), bool)
    reference[3, 3, 3] = reference[12, 12, 12] = prediction[3, 4, 3] = True
    assert segsight.evaluate(reference, prediction, spacing=1, lesion_rule=rule).score("lesion_recall") == 0.5


def test_every_recommended_command_runs(tmp_path, command):
    path, advised = save(tmp_path / "a.nii", organs()), {}
    for count in (0, 1, 2, len(QUESTIONS)):
        for facts in itertools.combinations(QUESTIONS, count):
            advised[facts] = recommend(facts)
    assert (
        "cldice" in advised["tubular",].reasons,
        "dice" in advised["small", "noisy"].reasons,
        "hd" in advised["outliers",].reasons,
    ) == (True, False, True)
    for line in {advice.command for advice in advised.values()}:
        assert command("score", path, path, *shlex.split(line)[4:])[0] == 0
