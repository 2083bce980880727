"""Each lesson's claim, on the engine's own output."""

import itertools
import shlex

import numpy as np
import pytest
from phantoms import organs, save

from segsight.failures.fragility import Caution
from segsight.lessons.advice import QUESTIONS, recommend
from segsight.lessons.course import COURSE
from segsight.lessons.mistakes import MISTAKES
from segsight.lessons.sandbox import Sandbox
from segsight.scores.catalog import CATALOG


def curves(key, over, **settings):
    return {name: np.array([one.value for one in own]) for name, own in COURSE[key].curves(over, **settings).items()}


def values(key, **settings):
    return {reading.name: reading.value for reading in COURSE[key].example(**settings).readings}


def test_overlap():
    moving, growing = curves("overlap", "shift"), curves("overlap", "image")
    assert moving["Dice"].argsort(kind="stable").tolist() == moving["IoU"].argsort(kind="stable").tolist()
    assert (np.diff(growing.pop("Specificity")) > 0).all()
    assert not any(np.ptp(curve) for curve in growing.values())
    assert sum(list(values("overlap").values())[:4]) == 100**2


def test_distances():
    scores = values("distances")
    there, back = (
        np.linalg.norm(np.diff(COURSE["distances"].example(step=step).arrows, axis=1), axis=(1, 2))
        for step in ("P → R", "R → P")
    )
    assert abs(there.max() - back.max()) > 1
    expected = [
        max(*there, *back),
        max(np.percentile(there, 95), np.percentile(back, 95)),
        np.mean([*there, *back]),
        (there.mean() + back.mean()) / 2,
    ]
    assert list(scores.values()) == pytest.approx(expected)


def test_myocardium():
    found = curves("myocardium", "shift")
    assert found["Dice"].min() > 0.85
    assert (np.diff(found["HD95"]) >= 0).all() and found["HD95"][-1] > 6


def test_same_dice():
    found = curves("same-dice", "length")
    assert found["Dice, rim"].tolist() == found["Dice, spike"].tolist()
    assert values("same-dice")["HD95, spike"] > 10 * values("same-dice")["HD95, rim"]


def test_outlier():
    found, sizes = curves("outlier", "size"), COURSE["outlier"].controls["size"].values
    cliffs = {name: np.argmax(curve > 10) for name, curve in found.items()}
    assert 1 == cliffs["HD"] < cliffs["HD95, monai"] < cliffs["HD95, medpy"]
    assert found["HD95, monai"][cliffs["HD95, monai"]] > 10 * found["HD95, monai"][cliffs["HD95, monai"] - 1]
    assert found["HD95, slicer"][-1] == pytest.approx(found["HD95, monai"][-1] / 2, rel=0.1)
    shares = [
        (
            COURSE["outlier"].example(size=sizes[cliffs["HD95, monai"] + step]).result.surfaces().prediction.distances
            > 3
        ).mean()
        for step in (-1, 0)
    ]
    assert shares[0] <= 0.05 < shares[1]


def test_small():
    found = curves("small", "radius")
    assert set(found["HD"]) == set(found["NSD at 2 mm"]) == {1}
    assert (found["Dice"][0] < 0.7, round(found["Dice"][-1], 2)) == (True, 0.98)


def test_size():
    small, large, apart = values("size", growth=-6), values("size", growth=6), curves("size", "shift")
    assert small["Dice"] < large["Dice"] - 0.05
    assert small["Bias"] == pytest.approx(-large["Bias"], abs=0.2)
    parted = apart["ASSD"][apart["Dice"] == 0]
    assert len(parted) > 4 and (np.diff(parted) > 0).all()


def test_holes():
    found = curves("holes", "hole")
    assert (np.diff(found["HD of the surfaces"][1:]) < 0).all()
    assert found["HD of the solids"].tolist() == list(COURSE["holes"].controls["hole"].values)


def test_topology():
    vessel, lesion = (curves("topology", "extent", case=case) for case in ("Cut vessel", "Missed lesion"))
    assert min(vessel["Dice"].min(), lesion["Dice"].min()) > 0.96
    assert vessel["Components error"].tolist() == [0] + [1] * 20
    assert (vessel["clDice"] <= vessel["Dice"]).all()
    assert set(lesion["Lesion recall"][1:]) == {2 / 3}


def test_thick():
    found = curves("thick", "thickness")
    assert (found["NSD"][0], values("thick")["NSD"] < 0.9) == (1, True)
    assert found["HD95"][0] <= 2 < 3 * 1.5 < found["HD95"].max()
    assert (np.diff(curves("thick", "tolerance")["NSD"]) >= 0).all()


def test_empty():
    found = curves("empty", "skipped")
    assert (np.diff(found["B, misses dropped"]) < 0).all()
    assert found["B, misses dropped"][0] > found["A"][0] > values("empty")["B, misses dropped"]
    assert (found["B, misses as the diagonal"] > found["A"]).all()


def test_registration():
    aligning, twisting = curves("registration", "aligned"), curves("registration", "twist", aligned=100)
    assert (np.diff(aligning["MSE"]) > 0).all() and (np.diff(aligning["Dice"]) > 0).all()
    assert (set(twisting["Dice"]), twisting["Folding (%)"][0], twisting["Folding (%)"][-1] > 0) == ({1}, 0, True)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_gives_a_wrong_number(mistake):
    right, wrong = values("mistakes", mistake=mistake).values()
    assert abs(wrong - right) > 0.1 * right


def test_the_arrow_starts_in_the_middle_of_the_hole():
    example = COURSE["mistakes"].example(mistake="The worst error is on the boundary")
    ((start, end),) = example.arrows
    assert np.abs(start[:2] - (25, 62)).max() <= 1
    assert np.linalg.norm((end - start)[:2] * (2, 0.8)) == pytest.approx(example.readings[0].value)


def test_every_link_leads_to_a_lesson():
    topics = [Caution(topic, "").lesson for topic in ("cliff", "small", "edge")]
    assert {metric.lesson for metric in CATALOG.values()} | set(topics) <= set(COURSE)
    assert len(COURSE) == 13


def test_the_sandbox_paints_and_erases():
    painted = Sandbox().cleared().painted("reference", [(10, 10, 0), (10, 30, 0)], 0.5, erase=False)
    assert (painted.reference.sum(), painted.example.result.table["status"][0]) == (21, "missed")
    assert painted.painted("reference", [(10, 20, 0)], 2, erase=True).reference.sum() == 16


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
