"""Against the other tools themselves. Each test is skipped unless its tool is installed: see docs/architecture.md."""

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from phantoms import mask_pairs
from scipy import ndimage

import segsight

pytestmark = pytest.mark.filterwarnings("ignore")


def check(pair, convention, theirs):
    result = segsight.evaluate(*pair[:2], spacing=pair[2], convention=convention, tolerance=1.75)
    assert {key: result.score(key) for key in theirs} == pytest.approx(theirs, abs=1e-4)


def test_monai():
    metrics, torch = pytest.importorskip("monai.metrics"), pytest.importorskip("torch")

    @given(mask_pairs())
    def compare(pair):
        sides, options = (
            [torch.tensor(mask.copy())[None, None] for mask in pair[1::-1]],
            {"spacing": list(map(float, pair[2]))},
        )
        hd = {
            key: metrics.compute_hausdorff_distance(*sides, percentile=rank, **options)
            for key, rank in (("hd", None), ("hd95", 95))
        }
        others = {
            "assd": metrics.compute_average_surface_distance(*sides, symmetric=True, **options),
            "nsd": metrics.compute_surface_dice(*sides, [1.75], **options),
        }
        check(pair, "monai", {key: float(value) for key, value in (hd | others).items()})

    compare()


def test_medpy():
    binary = pytest.importorskip("medpy.metric.binary")

    @given(mask_pairs())
    def compare(pair):
        functions = {"hd": binary.hd, "hd95": binary.hd95, "assd": binary.assd, "asd_prediction": binary.asd}
        check(pair, "medpy", {key: function(pair[1], pair[0], pair[2]) for key, function in functions.items()})

    compare()


def test_deepmind():
    tool = pytest.importorskip("surface_distance")

    @given(mask_pairs())
    def compare(pair):
        found = tool.compute_surface_distances(*pair)
        theirs = {"hd": tool.compute_robust_hausdorff(found, 100), "hd94.9": tool.compute_robust_hausdorff(found, 94.9)}
        theirs |= {
            "masd": np.mean(tool.compute_average_surface_distance(found)),
            "nsd": tool.compute_surface_dice_at_tolerance(found, 1.75),
        }
        check(pair, "deepmind", theirs)

    compare()


def test_simpleitk_and_mikan():
    mikan, itk = pytest.importorskip("mikan"), pytest.importorskip("SimpleITK")

    @given(mask_pairs([3]).filter(lambda pair: not pair[0].all() and not pair[1].all() and min(pair[0].shape) > 2))
    @settings(max_examples=30)
    def compare(pair):
        images = [itk.GetImageFromArray(mask.T.astype(np.uint8)) for mask in pair[:2]]
        for image in images:
            image.SetSpacing(list(map(float, pair[2])))
        hausdorff = itk.HausdorffDistanceImageFilter()
        hausdorff.Execute(*images)
        check(
            pair, "simpleitk", {"hd": hausdorff.GetHausdorffDistance(), "masd": hausdorff.GetAverageHausdorffDistance()}
        )
        keys = ["hd", "hd95", "assd", "masd"]
        check(pair, "mikan", dict(zip(keys, mikan.Evaluator(*images).labels(1).metrics(keys), strict=True)))

    compare()


@pytest.fixture(scope="module", params=["brats_algos", "panoptica_spine", "ms_lesions"])
def lesions(request, data):
    """MatchedLandmarks of binary masks, with their spacing."""
    first, *others = {
        "brats_algos": ["fusion/mav", "segmentation/isen-20", "segmentation/scan-20"],
        "panoptica_spine": ["semantic/ref", "semantic/pred"],
        "ms_lesions": ["coregistered_resampled/patient05/consensus_gt"],
    }[request.param]
    stored = nibabel.load(data / request.param / f"{first}.nii.gz")
    reference, spacing = np.asarray(stored.dataobj), tuple(map(float, stored.header.get_zooms()))
    if not others:
        parts, _ = ndimage.label(reference)
        moved = np.roll(reference > 0, 1, axis=0) & (np.roll(parts, 1, axis=0) % 5 > 0) | np.roll(
            parts % 7 == 1, 25, axis=1
        )
        return [(reference > 0, moved, spacing)]
    answers = [np.asarray(nibabel.load(data / request.param / f"{name}.nii.gz").dataobj) for name in others]
    return [(reference == label, answer == label, spacing) for answer in answers for label in np.unique(reference)[1:4]]


def test_lesions_by_iou_agree_with_panoptica(lesions):
    panoptica = pytest.importorskip("panoptica")
    metric = panoptica.Metric
    evaluator = panoptica.Panoptica_Evaluator(
        expected_input=panoptica.InputType.SEMANTIC,
        instance_approximator=panoptica.ConnectedComponentsInstanceApproximator(),
        instance_matcher=panoptica.NaiveThresholdMatching(),
        instance_metrics=[metric.DSC, metric.IOU, metric.HD95],
        global_metrics=[],
    )
    for reference, prediction, _ in lesions:
        theirs = evaluator.evaluate(prediction.astype(np.uint8), reference.astype(np.uint8), verbose=False)["ungrouped"]
        result = segsight.evaluate(reference, prediction, spacing=1, convention="panoptica")
        expected = {
            "lesion_precision": theirs.prec,
            "lesion_recall": theirs.rec,
            "lesion_f1": theirs.rq,
            "panoptic_quality": theirs.pq,
        }
        expected |= {"lesion_dice": theirs.sq_dsc, "lesion_hd95": theirs.sq_hd95}
        assert {key: result.score(key) for key in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("rule", "dilation", "smallest"), [("brats", 3, 50), ("brats-metastases", 1, 2)])
def test_brats_s_rule_agrees_with_exacta(lesions, rule, dilation, smallest):
    exacta = pytest.importorskip("exacta.lesions")
    for reference, prediction, spacing in lesions:
        options = {
            "matching": "overlap",
            "connectivity": 3,
            "dilation": dilation,
            "dilation_connectivity": 2,
            "min_target_volume": smallest,
        }
        sides = [np.ascontiguousarray(mask, np.uint8)[None] for mask in (prediction, reference)]
        theirs = exacta.evaluate(
            *sides,
            spacing=spacing,
            surface="surfels",
            missed_distance=374,
            num_classes=2,
            include_background=False,
            **options,
        )
        result = segsight.evaluate(reference, prediction, spacing=spacing, lesion_rule=rule)
        expected = {"lesion_dice": theirs.lesion_dice, "lesion_hd95": theirs.lesion_hd95, "lesion_f1": theirs.f1}
        assert {key: result.score(key) for key in expected} == pytest.approx(
            {key: value.item() for key, value in expected.items()}, abs=1e-4, nan_ok=True
        )
