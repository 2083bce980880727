"""Batches, as training loops have them."""

import pickle

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import affine, ball, organs, random_mask, save
from PIL import Image

import segsight
from segsight import Evaluator, InputError
from segsight.io import tensors
from segsight.report import notebook
from segsight.report.choices import Report
from segsight.report.documents import report_file

KEYS = ["dice", "hd95", "assd", "specificity"]


def label_maps(seed, count, shape, classes=3):
    rng = np.random.default_rng(seed)
    return np.array([sum(random_mask(rng, shape).astype(int) for _ in range(classes - 1)) for _ in range(count)])


def one_hot(labels, classes=3):
    return np.moveaxis(np.eye(classes, dtype=np.float32)[labels], -1, 1)


def logits(labels, classes=3):
    hot = one_hot(labels, classes)
    return 4 * hot - 2 + np.random.default_rng(0).uniform(-1, 1, hot.shape).astype(np.float32)


def scored(references, predictions, **options):
    settings = {name: options.pop(name) for name in ("spacing", "cases") if name in options}
    evaluator = Evaluator(metrics=KEYS, **options)
    evaluator.update(references, predictions, **settings)
    return evaluator.compute()


def one_by_one(references, predictions, spacing=None, **options):
    pairs = zip(references, predictions, strict=True)
    return pandas.concat(segsight.evaluate(*pair, metrics=KEYS, spacing=spacing, **options).table for pair in pairs)


def assert_same(cohort, expected):
    columns = ["label", "status", *KEYS, "unit"]
    pandas.testing.assert_frame_equal(cohort.table[columns], expected[columns].reset_index(drop=True))


FORMS = {
    "labels": lambda labels: labels,
    "a channel of floats": lambda labels: labels[:, None].astype(np.float32),
    "one-hot": one_hot,
    "one-hot booleans": lambda labels: one_hot(labels) > 0,
    "a list": list,
    "a list of one-hot": lambda labels: list(one_hot(labels)),
}
ANSWERS = FORMS | {
    "logits": logits,
    "softmax": lambda labels: np.exp(logits(labels)) / np.exp(logits(labels)).sum(1)[:, None],
}


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.sampled_from(list(FORMS)), st.sampled_from(list(ANSWERS)), st.booleans())
def test_every_form_of_a_batch_gives_each_item_s_own_scores(seed, form, answer, is_flat):
    shape = (12, 15) if is_flat else (9, 11, 10)
    references, predictions = label_maps(seed, 1 + seed % 4, shape), label_maps(seed + 1, 1 + seed % 4, shape)
    spacing = (0.5, 2.0, 1.25)[: len(shape)] if seed % 2 else None
    cohort = scored(FORMS[form](references), ANSWERS[answer](predictions), spacing=spacing)
    assert_same(cohort, one_by_one(references, predictions, spacing))


def test_a_batch_of_slices_is_never_one_volume():
    squares = np.pad(np.ones((16, 8, 8), int), ((0, 0), (4, 4), (4, 4)))
    predictions = squares * (np.arange(16) != 5)[:, None, None]
    table = scored(squares, predictions).table
    assert (len(table), table["status"][5], table["hd95"].tolist().count(0)) == (16, "missed", 15)
    assert scored(squares, squares, spacing=(1, 2)).measure_unit == "mm²"


def test_three_short_axes_are_settled_by_the_spacing_or_refused():
    masks = np.random.default_rng(0).random((2, 2, 3, 12, 14)) < 0.4
    with pytest.raises(InputError, match="thin volume, or a slice with channels"):
        scored(*masks)
    assert_same(scored(*masks, spacing=(3, 1, 1)), one_by_one(*masks, (3, 1, 1)))
    for options in ({"spacing": (1, 1)}, {"channel_axis": "first"}):
        table = scored(masks[0], 6.0 * masks[1] - 3.1, **options).table
        expected = one_by_one(*masks.reshape(2, 6, 12, 14))
        assert (table["label"].tolist(), table["hd95"].tolist()) == ([1, 2, 3] * 2, expected["hd95"].tolist())


def test_channels_that_are_last_show_by_the_other_side():
    references, predictions = label_maps(0, 2, (12, 15)), label_maps(1, 2, (12, 15))
    assert_same(scored(references, np.moveaxis(logits(predictions), 1, -1)), one_by_one(references, predictions))


def test_one_channel_of_scores_is_cut_where_a_sigmoid_would_be():
    references, scores = label_maps(0, 3, (12, 15), 2), np.random.default_rng(0).normal(0, 2, (3, 1, 12, 15))
    for given_scores, told in ((scores, "logits"), (1 / (1 + np.exp(-scores)), "probabilities")):
        cohort = scored(references, given_scores)
        assert_same(cohort, one_by_one(references, scores[:, 0] >= 0))
        assert f"holds {told}" in cohort.gathered_notes(5)[0]
    assert_same(scored(references, scores, threshold=1.5), one_by_one(references, scores[:, 0] >= 1.5))


def test_lists_have_any_sizes_and_each_item_its_spacing():
    references, predictions = ([organs(shape, shift) for shape in ((20, 24, 12), (22, 30, 14))] for shift in (0, 2))
    spacings = [(1, 1, 3), (0.5, 0.7, 2)]
    expected = [one_by_one([a], [b], size) for a, b, size in zip(references, predictions, spacings, strict=True)]
    assert_same(scored(references, predictions, spacing=spacings), pandas.concat(expected))


def test_the_options_of_structures_serve_batches_too():
    references, predictions = label_maps(2, 3, (12, 15), 4), label_maps(3, 3, (12, 15), 4)
    options = {"ignore": 3, "regions": {"both": [1, 2]}, "names": {1: "liver"}, "convention": "deepmind"}
    assert_same(scored(references, predictions, **options), one_by_one(references, predictions, **options))
    cohort = scored(references, {"a": predictions, "b": references}, postprocess="largest-component")
    assert cohort.methods == ["a", "a+largest-component", "b", "b+largest-component"]
    assert cohort.ranking("dice")["method"][0] == "b"


def test_evaluators_pickle_and_add_and_keep_no_volume():
    references, predictions = label_maps(0, 6, (40, 40, 40)), label_maps(1, 6, (40, 40, 40))
    ranks = [Evaluator(metrics=KEYS) for _ in range(3)]
    for rank, items in zip(ranks, ([0, 1, 2], [3, 4, 5, 0]), strict=False):
        rank.update(references[items], predictions[items], cases=np.array(items))
    assert len(pickle.dumps(ranks[0])) < 5000
    cohort = sum(pickle.loads(pickle.dumps(rank)) for rank in ranks).compute()
    assert_same(cohort, one_by_one(references, predictions))
    assert (list(cohort.cases), "count once: 0" in cohort.notes[0], len(ranks[0])) == (list("012345"), True, 3)
    ranks[2].update(references[1:2], predictions[1:2], cases=["0"])
    with pytest.raises(InputError, match="Two different cases are called 0"):
        ranks[0] + ranks[2]
    with pytest.raises(InputError, match="other options"):
        ranks[0] + Evaluator()
    with pytest.raises(InputError, match="reset"):
        ranks[0].update(references[:1], predictions[:1], cases=[0])
    ranks[0].reset()
    for _ in range(2):
        ranks[0].update(references, predictions)
    assert len((ranks[0] + ranks[0]).compute().cases) == 24


def test_a_bad_batch_is_named_and_leaves_the_rest_as_it_was():
    evaluator, labels = Evaluator(), label_maps(0, 2, (12, 15))
    with pytest.raises(InputError, match="no batch"):
        evaluator.compute()
    evaluator.update(labels, labels)
    lost = logits(labels)
    lost[1, 2, 3, 4] = np.nan
    for references, predictions, cause in (
        (labels, lost, "NaN"),
        (labels, lost[:, 2], "NaN"),
        (list(labels), list(lost), "NaN"),
        (labels, labels[:1], "2 references, and 1"),
        (labels, labels[:, :, :9], "differ in shape"),
        (labels[0], labels[0], "items first"),
        (labels, labels[:, None, None], "have the shapes"),
        (-(labels == labels.max()).astype(int), labels, "cannot be negative"),
        (["a.nii"], ["b.nii"], "evaluate_cohort"),
        (labels, {"other": labels}, "The methods were"),
        ([], [], "0 references"),
    ):
        with pytest.raises(InputError, match=cause):
            evaluator.update(references, predictions)
    assert len(evaluator) == 2


def test_its_cohort_has_statistics_and_a_report_and_says_that_it_has_no_volumes(tmp_path):
    references = label_maps(0, 8, (12, 15))
    cohort = scored(references, {"a": label_maps(1, 8, (12, 15)), "$b$ <i>": references}, cases=list("abcdefgh"))
    sites = pandas.DataFrame({"case": list("abcdefgh"), "site": list("XY") * 4})
    assert set(cohort.with_metadata(sites).summary("dice", by="site")["site"]) == {"X", "Y"}
    assert cohort.compare("dice")["p"].min() < 0.05
    assert pickle.loads(pickle.dumps(cohort)).table.equals(cohort.table)
    assert "Leaderboard" not in report_file(Report(cohort)).decode().rpartition("<body>")[2]
    segsight.save_table(cohort, tmp_path / "table.xlsx")
    assert ("$b$ &lt;i&gt;" in notebook.cohort_html(cohort), "Dice" in cohort._repr_html_()) == (True, True)
    for question in (cohort.findings, cohort.lesions, cohort.show, lambda: segsight.plots.qualitative(cohort)):
        with pytest.raises(InputError, match="keeps only scores"):
            question()


@pytest.mark.parametrize("kind", ["float32", "float16", "bfloat16", "int64", "bool"])
def test_a_tensor_is_reduced_where_it_lies_as_an_array_is(kind):
    """PyTorch's own operations are those that a GPU's tensor takes."""
    torch = pytest.importorskip("torch")
    values = torch.from_numpy(logits(label_maps(0, 2, (9, 11, 10))))
    values = (values > 0 if kind == "bool" else values).to(getattr(torch, kind))
    labels = tensors.argmax(values, "")
    np.testing.assert_array_equal(labels, tensors.argmax(tensors.as_array(values), ""))
    for one in (labels, values):
        ours, theirs = (tensors.runs_of(given, (2, 1, one.numel() // 2)) for given in (one, tensors.as_array(one)))
        np.testing.assert_array_equal([ours.starts[1:], ours.values], [theirs.starts[1:], theirs.values])


@pytest.mark.parametrize("answer", ["logits", "softmax", "a channel of floats", "one-hot booleans"])
def test_tensors_that_stay_on_their_device_get_the_same_scores(answer, monkeypatch):
    torch = pytest.importorskip("torch")
    references, predictions = label_maps(0, 3, (9, 11, 10)), label_maps(1, 3, (9, 11, 10))
    copied, as_array = [], tensors.as_array

    def staying(source):
        if source.ndim > 1:
            return source
        copied.append(source.numel())
        return as_array(source)

    monkeypatch.setattr(tensors, "as_array", staying)
    cohort = scored(torch.from_numpy(one_hot(references)), torch.from_numpy(ANSWERS[answer](predictions)))
    monkeypatch.undo()
    assert_same(cohort, one_by_one(references, predictions))
    assert 0 < sum(copied) < 2 * references.size


@pytest.mark.filterwarnings("ignore")
def test_a_monai_validation_loop_gets_monai_s_numbers(tmp_path):
    monai, torch = pytest.importorskip("monai"), pytest.importorskip("torch")
    from monai import transforms

    rng, items = np.random.default_rng(0), []
    for number in range(4):
        labels = ball((28, 24, 20), (13, 12, 10), 7 + number % 2) * 1 + ball((28, 24, 20), (13 + number, 12, 10), 3)
        matrix = affine((0.8 + 0.1 * number, 1.1, 2.0), angles=(0, 0, 180 * (number % 2)))
        scan = (labels + rng.normal(0, 0.6, labels.shape)).astype(np.float32)
        items.append(
            {
                key: save(tmp_path / f"{key}{number}.nii", array, matrix)
                for key, array in (("image", scan), ("label", labels.astype(np.uint8)))
            }
        )
    steps = [transforms.LoadImaged(items[0], ensure_channel_first=True), transforms.Orientationd(items[0], "RAS")]
    loader = monai.data.DataLoader(monai.data.Dataset(items, transforms.Compose(steps)), batch_size=2)
    network = torch.nn.Conv3d(1, 3, 3, padding=1)  # The nearest of the three grey levels, after smoothing.
    network.weight.data = torch.arange(3.0).view(3, 1, 1, 1, 1).expand(3, 1, 3, 3, 3) / 27
    network.bias.data = -(torch.arange(3.0) ** 2) / 2

    theirs = {
        "dice": monai.metrics.DiceMetric(include_background=False),
        "hd95": monai.metrics.HausdorffDistanceMetric(percentile=95),
        "assd": monai.metrics.SurfaceDistanceMetric(symmetric=True),
        "nsd": monai.metrics.SurfaceDiceMetric([1.5, 1.5]),
    }
    batched, listed = (Evaluator(metrics=list(theirs), tolerance=1.5) for _ in range(2))
    for batch in loader:
        with torch.no_grad():
            outputs = monai.inferers.sliding_window_inference(batch["image"], (16, 16, 16), 2, network)
        predictions = [
            transforms.AsDiscrete(argmax=True, to_onehot=3)(one) for one in monai.data.decollate_batch(outputs)
        ]
        references = [transforms.AsDiscrete(to_onehot=3)(one) for one in monai.data.decollate_batch(batch["label"])]
        spacing = [one.pixdim.tolist() for one in references]
        for key, metric in theirs.items():
            metric(torch.stack(predictions), torch.stack(references), **({} if key == "dice" else {"spacing": spacing}))
        batched.update(batch["label"], outputs)
        listed.update(references, predictions)
    for evaluator in (batched, listed):
        cohort = evaluator.compute()
        assert (cohort.unit, 0.3 < cohort.table["dice"].min() < cohort.table["dice"].max() < 1) == ("mm", True)
        for key, metric in theirs.items():
            np.testing.assert_allclose(cohort.table[key], metric.get_buffer().ravel(), rtol=1e-5)


def test_a_spacing_that_slices_cannot_use_is_refused():
    slices = label_maps(0, 2, (12, 14))[:, None]
    with pytest.raises(InputError, match="is a slice, but its spacing has three numbers"):
        scored(slices, slices, spacing=(1.2, 1.5, 2.0))


def test_slices_of_a_volume_s_metatensor_need_their_spacing_unless_monai_took_the_axis_out():
    monai, torch = pytest.importorskip("monai"), pytest.importorskip("torch")
    labels = np.zeros((2, 1, 12, 12, 12))
    labels[0, :, 3:6, :, 3:6] = labels[1, :, 3:6, :, 5:8] = 1
    volumes = [monai.data.MetaTensor(torch.tensor(one), affine=torch.tensor(affine())) for one in labels]
    cut = [[one[:, :, 4]] for one in volumes]
    with pytest.raises(InputError, match="are slices, but its affine"):
        scored(*cut)
    squeezed = [[monai.transforms.SqueezeDim(2)(one[:, :, 4:5])] for one in volumes]
    for cohort in (scored(*cut, spacing=(0.8, 2.5)), scored(*squeezed)):
        assert cohort.table["hd95"].tolist() == pytest.approx([5.0])


def test_a_batch_in_another_unit_is_refused_and_nothing_is_dropped():
    slices, ours, theirs = label_maps(0, 2, (12, 14)), Evaluator(), Evaluator()
    ours.update(slices, slices, spacing=(2, 2))
    theirs.update(slices, slices)
    for mix in (lambda: ours.update(slices, slices), lambda: ours + theirs):
        with pytest.raises(InputError, match="different units"):
            mix()
    assert len(ours) == 2


def test_channels_that_cannot_hold_the_reference_s_last_label_are_refused():
    labels = np.array([organs()])
    foreground = logits(labels)[:, 1:]
    with pytest.raises(InputError, match="labels 0 to 1, but the reference has 2"):
        scored(labels, foreground)
    assert scored(one_hot(labels)[:, 1:], foreground).table["dice"].tolist() == [1, 1]
    assert "are classes" in repr(scored(labels, foreground, threshold="argmax"))


def test_the_methods_keep_the_order_of_the_first_batch():
    slices, evaluator = label_maps(0, 2, (12, 14)), Evaluator()
    for methods in ("ab", "ba"):
        evaluator.update(slices, dict.fromkeys(methods, slices))
    assert evaluator.compute().methods == ["a", "b"]


def test_channels_are_not_taken_for_slices_nor_matched_with_other_channels():
    labels = label_maps(0, 2, (12, 14))
    with pytest.raises(InputError, match="is a slice, but its spacing has three numbers"):
        scored(one_hot(labels), logits(labels), spacing=(1, 1.2, 1.5))
    with pytest.raises(InputError, match="has 2 channels, and the prediction has 3"):
        scored(one_hot(labels)[:, 1:], logits(labels), spacing=(1, 1))


def test_a_picture_has_no_voxel_size_whatever_monai_did_to_it(tmp_path):
    monai = pytest.importorskip("monai")
    Image.fromarray(ball((40, 40), (20, 20), 9).astype(np.uint8)).save(tmp_path / "a.png")
    loaded = monai.transforms.LoadImage(ensure_channel_first=True)(tmp_path / "a.png")
    for mask in (monai.transforms.Flip(0)(loaded), monai.transforms.Resize((20, 20), mode="nearest")(loaded)):
        cohort = scored([mask], [mask.roll(2, -1)])
        assert (cohort.unit, cohort.table["hd95"][0]) == ("px", 2)


def test_an_affine_that_a_network_or_a_transpose_left_behind_is_not_trusted():
    monai, torch = pytest.importorskip("monai"), pytest.importorskip("torch")
    cube = torch.tensor(np.pad(np.ones((1, 8, 8, 8)), [(0, 0), *[(8, 8)] * 3]))
    label = monai.data.MetaTensor(cube, affine=torch.tensor(affine()))
    with pytest.raises(InputError, match="differ in shape"):
        scored(label[None], torch.nn.functional.interpolate(label[None], scale_factor=0.5))
    turn = monai.transforms.Transposed(["label", "output"], (0, 3, 2, 1))
    batch = monai.data.list_data_collate([turn({"label": label, "output": label.roll(2, -1)})])
    with pytest.raises(InputError, match="are transposed"):
        scored(batch["label"], batch["output"])
    assert scored(batch["label"], batch["output"], spacing=(2.5, 1.1, 0.8)).table["hd95"][0] == pytest.approx(5)


def test_a_batch_that_monai_only_loaded_is_scored(tmp_path):
    monai = pytest.importorskip("monai")
    paths = save(tmp_path / "label.nii", organs()), save(tmp_path / "output.nii", organs(shift=1))
    load = monai.transforms.LoadImaged(["label", "output"], ensure_channel_first=True)
    batch = monai.data.list_data_collate([load({"label": paths[0], "output": paths[1]})])
    expected = segsight.evaluate(*paths).table["hd95"].tolist()
    assert scored(batch["label"], batch["output"]).table["hd95"].tolist() == pytest.approx(expected)


def test_an_affine_that_decollating_cut_into_rows_is_refused():
    monai, torch = pytest.importorskip("monai"), pytest.importorskip("torch")
    item = monai.data.MetaTensor(torch.tensor(organs()[None]), affine=torch.tensor(affine()))
    items = monai.data.decollate_batch(item[None])
    with pytest.raises(InputError, match="only one row of an affine"):
        scored(items, items)
