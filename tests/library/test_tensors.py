"""Batches whose meaning or geometry is easily mistaken."""

import numpy as np
import pytest
from phantoms import ball, save

import segsight
from segsight import Evaluator, Question

pytestmark = pytest.mark.filterwarnings("ignore")
SHAPE = (24, 26, 28)
TRUTH, ANSWER = ball(SHAPE, (12, 12, 12), 6), ball(SHAPE, (16, 12, 12), 6)  # Four voxels apart along the first axis.
FIRST, SECOND = ball(SHAPE, (6, 6, 6), 4), ball(SHAPE, (16, 16, 16), 4)
LABELS = np.uint8(FIRST + 2 * SECOND)


def scored(references, predictions, metric="hd", **settings):
    evaluator = Evaluator(metrics=[metric])
    evaluator.update(references, predictions, **settings)
    return evaluator.compute().table[metric].tolist()


@pytest.mark.parametrize(
    ("reference", "prediction"),
    [
        (LABELS, np.float32([FIRST, SECOND, FIRST & SECOND]) * 0.8 + 0.1),
        (255 * np.uint8([LABELS == 0, FIRST, SECOND]), LABELS),
    ],
)
def test_a_batch_is_read_as_one_case_is(reference, prediction):
    alone = segsight.evaluate(reference, prediction, spacing=(1, 1, 1)).table["dice"].tolist()
    assert scored(reference[None], prediction[None], "dice", spacing=(1, 1, 1)) == alone == [1, 1]


def test_a_batch_that_contradicts_the_earlier_ones_is_a_question_and_changes_nothing():
    evaluator, probabilities = Evaluator(metrics="dice"), TRUTH * 0.8 + 0.1
    evaluator.update(TRUTH[None], probabilities[None])
    with pytest.raises(Question, match="logits, thresholded at 0, but earlier batches were read as probabilities"):
        evaluator.update(TRUTH[None], probabilities[None] * 10 - 5)
    other = Evaluator(metrics="dice")
    other.update(TRUTH[None], probabilities[None] * 10 - 5)
    with pytest.raises(Question):
        evaluator + other
    assert evaluator.compute().table["dice"].tolist() == [1]


def test_empty_references_at_the_start_do_not_make_a_second_structure():
    evaluator = Evaluator(metrics="dice")
    for truth in (TRUTH * 0, TRUTH * 255):
        evaluator.update(truth[None], TRUTH[None] * 0.8 + 0.1)
    assert evaluator.compute().table[["label", "status"]].to_numpy().tolist() == [[255, "spurious"], [255, "ok"]]


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, 2),
        ({"labels": [2]}, 2),
        ({"regions": {"both": [1, 2]}, "labels": "both"}, "1+2"),
        ({"instances": True}, "objects"),
    ],
)
def test_a_later_batch_renames_no_other_structure(options, first):
    evaluator = Evaluator(metrics="dice", **options)
    for truth, answer in ((LABELS * 0, 2 * SECOND), (FIRST, FIRST), (LABELS, LABELS)):
        evaluator.update(np.uint8([truth]), np.uint8([answer]))
    assert evaluator.compute().table[["label", "status"]].iloc[0].tolist() == [first, "spurious"]


def test_scores_that_a_later_reference_gives_another_label_are_a_question():
    evaluator, probabilities = Evaluator(metrics="dice"), SECOND[None] * 0.8 + 0.1
    evaluator.update(np.uint8([2 * SECOND]), probabilities)
    with pytest.raises(Question, match="was label 2 in earlier batches and is now label 1"):
        evaluator.update(LABELS[None], probabilities)


def test_an_untrained_network_s_logits_and_labels_raise_no_question():
    rng, references = np.random.default_rng(0), np.array([TRUTH, LABELS, TRUTH * 0])
    for convert in (lambda logits: logits, lambda logits: logits.argmax(1)):
        evaluator = Evaluator(metrics="dice")
        for reference, size in zip(references, (0.01, 0.1, 1), strict=True):
            evaluator.update(reference[None], convert(rng.normal(-0.1 * size, size, (1, 14, *SHAPE))))
        assert sorted(set(evaluator.compute().table["label"])) == list(range(1, 14))


@pytest.fixture
def load(tmp_path):
    """Both sides as MONAI loads them, from files with these voxel sides."""
    monai = pytest.importorskip("monai")

    def load_both(*sides, axes=(0, 1, 2)):
        matrix = np.diag([*sides, 1.0])[[*axes, 3]]
        paths = (save(tmp_path / f"{name}{sides}.nii", mask, matrix) for name, mask in (("a", TRUTH), ("b", ANSWER)))
        return [monai.transforms.LoadImage(ensure_channel_first=True)(path) for path in paths]

    return load_both


def test_stacked_metatensors_need_their_spacing(load):
    import torch

    sides = [torch.stack(items) for items in zip(load(2, 2, 2), load(5, 5, 5), strict=True)]
    with pytest.raises(Question, match="only one between them"):
        scored(*sides)
    assert scored(*sides, spacing=[(2, 2, 2), (5, 5, 5)]) == [8, 20]


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("change", ["interpolate", "stride", "permute", "permute and copy"])
def test_a_metatensor_that_pytorch_has_changed_needs_its_spacing(load, change, prepared):
    import torch
    from monai import transforms

    step, spacing = {
        "interpolate": (lambda one: torch.nn.functional.interpolate(one[None], scale_factor=2)[0], (1, 1.5, 2)),
        "stride": (lambda one: one[:, ::2], (4, 3, 4)),
        "permute": (lambda one: one.permute(0, 3, 2, 1), (4, 3, 2)),
        "permute and copy": (lambda one: one.permute(0, 3, 2, 1).contiguous(), (4, 3, 2)),
    }[change]
    prepare = transforms.Compose([transforms.Orientation("RAS"), transforms.BorderPad(2)] if prepared else [])
    reference, prediction = (step(prepare(one)) for one in load(2, 3, 4))
    for score in (
        lambda **more: scored([reference], [prediction], **more)[0],
        lambda **more: segsight.evaluate(reference, prediction, **more).score("hd"),
    ):
        with pytest.raises(Question, match="may be out of date"):
            score()
        assert score(spacing=spacing) == 8


def test_a_permuted_cube_shows_by_its_strides(load):
    from monai import transforms

    cubes = [transforms.SpatialPad((28, 28, 28))(one).permute(0, 3, 2, 1) for one in load(2, 3, 4)]
    with pytest.raises(Question, match="strides"):
        scored(*([cube] for cube in cubes))


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_monai_s_own_steps_keep_the_affine_true(load, axes):
    from monai import data
    from monai import transforms as t

    resample = t.Spacing((2, 2, 2), mode="nearest")
    for steps in (
        [t.Orientation("RAS")],
        [t.Orientation("RAS"), resample],
        [resample, t.Orientation("LPS"), t.DivisiblePad(16)],
        [t.Rotate90(), t.RandFlip(1), t.RandFlip(0)],
        [t.CropForeground(margin=6, allow_smaller=False)],
        [t.ResizeWithPadOrCrop((30, 24, 24)), t.Orientation("RAS")],
        [t.CenterSpatialCrop((24, 20, 20)), t.Resize((48, 40, 40), mode="nearest")],
        [t.Resize((48, 13, 28), mode="nearest")],
        [t.Zoom(1.0, mode="nearest")],
    ):
        batches = [data.list_data_collate([t.Compose(steps)(one)] * 2) for one in load(2, 3, 4, axes=axes)]
        if isinstance(steps[0], t.CropForeground):  # Each side has its own box.
            batches[1] = batches[0].roll(4, 2)
        assert scored(*batches) == pytest.approx([8, 8], abs=0.5), steps


def test_a_collated_spacing_in_every_batch_of_a_loader():
    torch = pytest.importorskip("torch")
    items = [(np.uint8(TRUTH), np.uint8(ANSWER), (5.0, 1.0, 1.0))] * 7
    first, last = torch.utils.data.DataLoader(items, batch_size=4)
    assert scored(*first[:2], spacing=first[2]) == [20] * 4
    for spacing in (last[2], torch.stack(last[2]), torch.stack(last[2], dim=1), torch.stack(last[2], dim=1).tolist()):
        assert scored(*last[:2], spacing=spacing) == [20] * 3
    isotropic = [(2, 2, 2), (2, 2, 2), (5, 5, 5)]
    for spacing in (isotropic, np.array(isotropic, float), torch.tensor(isotropic).float()):
        assert scored(*last[:2], spacing=spacing) == [8, 8, 20]
    with pytest.raises(Question, match=r"dim=1\).tolist"):
        scored(*map(list, last[:2]), spacing=last[2])


def test_a_sparse_tensor():
    torch = pytest.importorskip("torch")
    batch = torch.from_numpy(LABELS[None])
    assert scored(batch, batch.to_sparse(), "dice") == [1, 1]
    assert segsight.evaluate(batch[0], batch[0].to_sparse()).table["dice"].tolist() == [1, 1]
