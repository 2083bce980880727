import math

import brute_force
import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phantoms import ball, mask_pairs, organs

import segsight
from segsight.scores.catalog import Unit, structure_metrics

DISTANCES = ["hd", "hd95", "assd", "masd", "rmsd"]


def row(reference, prediction, metrics, **options):
    return (
        segsight.evaluate(reference, prediction, metrics=list(metrics), **options)
        .table.iloc[0][list(metrics)]
        .to_dict()
    )


@given(mask_pairs(), st.sampled_from(["monai", "medpy"]))
def test_every_metric_equals_brute_force(pair, convention):
    reference, prediction, spacing = pair
    expected = brute_force.scores(reference, prediction, spacing, convention)
    ours = row(reference, prediction, expected, spacing=spacing, convention=convention)
    assert ours == pytest.approx(expected, abs=1e-9, nan_ok=True)


@given(mask_pairs(), st.sampled_from(["monai", "medpy"]))
def test_symmetry_identity_and_scaling(pair, convention):
    a, b, spacing = pair
    keys, options = [*DISTANCES, "dice", "iou", "nsd"], {"convention": convention, "spacing": spacing}
    forward = row(a, b, keys, **options)
    assert row(b, a, keys, **options) == pytest.approx(forward)
    assert forward["dice"] == pytest.approx(2 * forward["iou"] / (1 + forward["iou"]))
    assert row(a, a.copy(), keys, **options) == dict.fromkeys(DISTANCES, 0) | {"dice": 1, "iou": 1, "nsd": 1}
    scaled = row(a, b, keys, convention=convention, spacing=np.multiply(spacing, 3), tolerance=6)
    assert scaled == pytest.approx({key: value * (3 if key in DISTANCES else 1) for key, value in forward.items()})


def test_all_labels_in_one_pass_equal_each_alone():
    rng = np.random.default_rng(0)
    reference, prediction = rng.integers(0, 6, (2, 9, 10, 11))
    table = segsight.evaluate(reference, prediction, spacing=(1, 2, 3)).table.set_index("label")
    for label in range(1, 6):
        expected = brute_force.scores(reference == label, prediction == label, (1, 2, 3))
        assert table.loc[label, ["dice", "hd95", "assd"]].tolist() == pytest.approx(
            [expected[key] for key in ("dice", "hd95", "assd")]
        )


def test_the_table_has_the_documented_columns():
    table = segsight.evaluate(organs(), {"a": organs(shift=1), "b": organs()}).table
    assert (
        " ".join(table)
        == "case method label name status dice iou sensitivity precision hd hd95 assd nsd unit convention"
    )
    assert table[["method", "label", "unit"]].to_numpy().tolist() == [[m, n, "px"] for m in "ab" for n in (1, 2)]


def test_empty_masks():
    reference, prediction = np.zeros((2, 8, 8), np.uint8)
    reference[1:3, 1:3], prediction[5:7, 5:7] = 1, 2
    table = segsight.evaluate(reference, prediction, labels=[1, 2, 3], metrics="all").table
    assert table["status"].tolist() == ["missed", "spurious", "absent"]
    distances = [metric.key for metric in structure_metrics() if metric.unit is Unit.DISTANCE]
    assert (table.loc[:1, ["dice", "iou", "nsd"]] == 0).all(axis=None)
    assert np.isinf(table.loc[:1, distances]).all(axis=None)
    assert table.loc[2, ["dice", "iou", "nsd", *distances]].isna().all()
    assert table["fn"].tolist() == [4, 0, 0]
    assert segsight.evaluate(reference * 0, reference * 0).table["status"].tolist() == ["absent"]


@pytest.mark.parametrize("size", [0.8, float(np.float32(0.8))])
def test_three_voxels_of_0_8_are_within_2_4(size):
    square = np.pad(np.ones((6, 6), bool), 5)
    assert row(square, np.roll(square, 3, 0), ["nsd"], spacing=size, tolerance=2.4)["nsd"] == 1
    assert row(square, np.roll(square, 3, 0), ["nsd"], spacing=size, tolerance=2.39)["nsd"] < 1


def test_concentric_balls_have_their_closed_form():
    small, large = (ball((90, 90, 90), (44.5,) * 3, radius) for radius in (30, 38))
    scores = row(small, large, ["assd", "bias", "dice", "reference_volume"], spacing=0.5)
    assert scores["assd"] == scores["bias"] == pytest.approx(4, abs=0.2)
    assert scores["dice"] == pytest.approx(2 * 30**3 / (30**3 + 38**3), abs=2e-3)
    assert scores["reference_volume"] == pytest.approx(4 / 3 * math.pi * 1.5**3, rel=3e-3)


def test_surfaces_hold_position_weight_distance_and_side():
    reference = np.pad(np.ones((4, 4), bool), 6)
    prediction = reference.copy()
    prediction[15, 7] = True
    side = segsight.evaluate(reference, prediction, spacing=(2, 1)).surfaces().prediction
    worst = side.distances.argmax()
    assert (side.positions[worst].tolist(), side.signed[worst], side.outside.sum()) == ([30, 7, 0], 12, 1)
    assert side.weights.tolist() == [1] * 13


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"metrics": ["dise"]}, "Did you mean dice"),
        ({"metrics": ["hd101"]}, "no metric"),
        ({"convention": "itk"}, "Choose from monai"),
        ({"tolerance": -1}, "0 or more"),
        ({"spacing": (1, 0, 1)}, "positive"),
        ({"spacing": (1, 1)}, "channels|3 axes"),
        ({"labels": ["liver"]}, "no structure liver"),
    ],
)
def test_wrong_options_are_named(options, words):
    with pytest.raises(segsight.InputError, match=words):
        segsight.evaluate(organs(), organs(), **options)


@pytest.mark.parametrize("convention", ["monai", "medpy", "panoptica", "seg-metrics", "mikan", "deepmind", "simpleitk"])
def test_peer_values(data, convention):
    keys = ["dice", "hd", "hd95", "assd", "masd", "nsd"]
    peers = pandas.read_csv(data / "peer_values.csv")
    assert convention in set(peers["convention"]) and peers["convention"].nunique() == 7
    for (reference, prediction), rows in peers[peers["convention"] == convention].groupby(["reference", "prediction"]):
        result = segsight.evaluate(
            data / reference, data / prediction, metrics=keys, convention=convention, tolerance=1.7
        )
        ours, theirs = result.table.set_index("label").loc[rows["label"], keys].to_numpy(), rows[keys].to_numpy()
        np.testing.assert_allclose(
            ours[~np.isnan(theirs)], theirs[~np.isnan(theirs)], atol=1e-4, rtol=0, err_msg=prediction
        )


def test_a_pytorch_device_gives_the_same_values():
    pytest.importorskip("torch")

    @given(mask_pairs(), st.sampled_from(["monai", "deepmind", "simpleitk"]))
    def compare(pair, convention):
        scores = [
            row(*pair[:2], DISTANCES, spacing=pair[2], convention=convention, device=device) for device in (None, "cpu")
        ]
        assert scores[0] == pytest.approx(scores[1], abs=1e-9)

    compare()
    large = [ball((70, 70, 70), (centre, 35, 35), 25) for centre in (30, 38)]  # Several tiles each.
    assert row(*large, DISTANCES, device="cpu") == pytest.approx(row(*large, DISTANCES), abs=1e-9)
    with pytest.raises(segsight.InputError, match="cannot use the device"):
        segsight.evaluate(*large, device="cuda:99")
