"""Options, metrics and formats are declared once, and the library and the command take them alike."""

import doctest
import inspect
import json
import pickle
import re
import shutil
import sys
import types
from pathlib import Path

import clinic
import numpy as np
import pandas
import pytest
import writers
from phantoms import organs, save
from test_cohort import folders

import segsight
from segsight import Cohort, InputError
from segsight.cli.parser import build_parser
from segsight.io import files
from segsight.io.raster import Raster
from segsight.library import entry_points, evaluator
from segsight.masks.mask import Mask
from segsight.options import OPTIONS, Group
from segsight.report.command import flag
from segsight.sample_data import FOLDER
from segsight.scores import catalog, sources

ENTRY_POINTS = (segsight.evaluate, segsight.evaluate_cohort, segsight.evaluate_registration)
REGISTRATION = {role: FOLDER / f"registration/{role}.nii.gz" for role in ("fixed_labels", "moving_labels")}


def test_each_option_is_a_typed_and_explained_keyword_and_a_flag():
    for option in OPTIONS.values():
        function = ENTRY_POINTS[{Group.COHORT: 1, Group.TRANSFORMS: 2}.get(option.group, 0)]
        assert inspect.signature(function).parameters[option.name].annotation == option.type
        assert option.help in " ".join(function.__doc__.split())
        typed = [flag(option.name)] if option.is_switch else [flag(option.name), option.example]
        assert getattr(build_parser().parse_args(["registration", *typed]), option.name) is not None
    single, cohort, registration = (inspect.signature(function).parameters.keys() for function in ENTRY_POINTS)
    assert single - cohort == {"reference", "prediction"}
    assert cohort - registration == {"references", "predictions", "image", "raters"}


def test_the_examples_in_help_run():
    for module, least in ((entry_points, 8), (evaluator, 3)):
        failed, attempted = doctest.testmod(module)
        assert (failed, attempted > least) == (0, True)


@pytest.mark.parametrize("example", re.findall("For example: (.*)", segsight.evaluate_registration.__doc__))
def test_each_keyword_s_example_runs(example, tmp_path, monkeypatch):
    (name, value), *_ = eval(f"dict({example})").items()
    monkeypatch.chdir(tmp_path)
    Path("names.csv").write_text("1,liver\n2,spleen\n")
    Path("cases.csv").write_text("case,site\ncase_01,A\n")
    Path("aliases.csv").write_text("liver,Leber\n")
    truth = np.where(organs() == 0, 255, organs()) if name == "background" else organs()
    answer = (organs() > 0) * 0.9 if name in ("threshold", "by_method") else truth
    for case in ("case_01", "case_02"):
        save(tmp_path / f"truth/{case}.nii.gz", truth)
        save(tmp_path / f"unet/{case}.nii.gz", answer)
    if name == "device":
        pytest.importorskip("torch")
    if name == "scheduler":  # Another test runs a cluster, at an address of its own.
        assert OPTIONS[name].parse(value) == value
    elif OPTIONS[name].group is Group.TRANSFORMS:
        result = segsight.evaluate_registration(**REGISTRATION, **{name: value})
        assert name in result.protocol.record()
    elif name == "consensus":
        assert segsight.evaluate_cohort(raters=["truth", "unet"], **{name: value}).methods == ["truth", "unet"]
    elif name == "per":
        Path("cases.csv").write_text("case,patient\ncase_01,A\ncase_02,A\n")
        assert segsight.evaluate_cohort("truth", "unet", metadata="cases.csv", per=value).summary()["n"].max() == 1
    elif name == "frames":
        series = save(tmp_path / "series.nii", np.stack([truth] * 3, axis=-1))
        assert len(segsight.evaluate_cohort(series, series, **{name: value}).cases) == 3
    elif name == "contour_grid":
        contours = writers.rtstruct(tmp_path / "rs.dcm", {"cord": clinic.rings((5, 5), 3, range(3))}, clinic.GRID)
        assert segsight.evaluate(contours, contours, **{name: value}).scored[0].aligned.grid.spacing[0] == 0.1
    elif name == "per_structure":
        for folder in ("truth", "unet"):
            for path in Path(folder).iterdir():
                save(path, organs() == 1)
        assert segsight.evaluate("truth", "unet", **{name: value}).table["name"].tolist() == ["case_01", "case_02"]
    else:
        cohort = segsight.evaluate_cohort("truth", "unet", **{name: value})
        assert (len(cohort.cases), len(cohort.problems)) == (2, 0)
        assert name in cohort.protocol.record() or OPTIONS[name].group is Group.COHORT or name == "device"


def test_keywords_work_as_the_manual_says_or_are_refused_by_name():
    pair = organs(), np.where(organs() == 2, 7, organs())
    assert segsight.evaluate(*pair, map={7: 2}).score("dice", 2) == 1
    columns = segsight.evaluate(*pair, metrics=["all", "hd99"], labels=1).table.columns
    assert {"hd99", "apl", "dice"} <= set(columns)
    with pytest.raises(InputError, match=r"'no' is not a valid resample\. Give True or False"):
        segsight.evaluate(*pair, resample="no")
    with pytest.raises(InputError, match="no option field_format here"):
        segsight.evaluate(*pair, field_format="itk")
    with pytest.raises(InputError, match="Did you mean tolerance"):
        segsight.evaluate(*pair, tolerence=1)


def test_one_case_s_name_is_not_split_into_letters(tmp_path):
    truth, a, b = folders(tmp_path, 3)
    assert list(segsight.evaluate_registration(truth, a, warped_labels=b, cases="case001").cases) == ["case001"]
    assert list(segsight.evaluate_cohort(truth, a, cases="case001").cases) == ["case001"]


def test_reading_options_can_differ_by_method(tmp_path, command):
    soft = (organs() == 1) * 0.4
    paths = [save(tmp_path / f"{name}.nii.gz", one) for name, one in (("r", organs() == 1), ("a", soft), ("b", soft))]
    result = segsight.evaluate(paths[0], paths[1:], by_method={"b": {"threshold": 0.3}})
    assert result.table["dice"].tolist() == [0, 1]
    command("score", *paths, "--by-method", "b:threshold=0.3", "-o", tmp_path / "s.json")
    written = json.loads((tmp_path / "s.json").read_text())
    assert [row["dice"] for row in written["scores"]] == [0, 1]
    del written["protocol"]["format"], written["protocol"]["segsight"]
    assert segsight.Protocol(**written["protocol"]) == result.protocol
    with pytest.raises(InputError, match="no method c"):
        segsight.evaluate(paths[0], paths[1:], by_method={"c": {"threshold": 0.3}})


def test_each_interface_words_a_remedy_for_itself(tmp_path, command):
    logits = np.where(organs() == 1, 4.2, -3.1)
    paths = save(tmp_path / "r.nii", organs() == 1), save(tmp_path / "p.nii", logits)
    with pytest.raises(InputError) as refusal:
        segsight.evaluate(*paths)
    assert str(refusal.value).endswith("(threshold=0).")
    assert command("score", *paths)[2].endswith("(--threshold 0).\n")
    assert segsight.evaluate(*paths, **refusal.value.remedies[0]).score("dice") == 1


def test_only_the_command_s_own_messages_name_flags():
    flags = "|".join(map(flag, [*OPTIONS, "image"]))
    root = Path(segsight.__file__).parent
    modules = [*root.rglob("*.py"), *(root.parent / "pages").rglob("*.py")]
    # The advice on metrics ends in a command to copy.
    others = [path for path in modules if path.parent.name != "cli" and path.name != "advice.py"]
    assert len(others) > 100
    assert [path.name for path in others if re.search(rf"({flags})\b", path.read_text("utf-8"))] == []


def test_results_pickle_and_their_classes_are_public(tmp_path):
    truth, a, b = folders(tmp_path, 3)
    result = segsight.evaluate(organs(), organs(shift=3))
    cohort = segsight.evaluate_cohort(truth, [a, b], save=tmp_path / "s.segsight")
    cohort.review("case001", "a", "mark", "Reject")
    registration = segsight.evaluate_registration(**REGISTRATION, transform=FOLDER / "registration/deformable.nii.gz")
    parts = [result.surfaces(1), result.failures(1)[0], result.lesions(1), cohort.patterns(), cohort.study]
    assert result.summary(1) and registration.notes is not None
    for one in (result, cohort, registration):
        table = one.table
        pandas.testing.assert_frame_equal(pickle.loads(pickle.dumps(one)).table, table)
    assert pickle.loads(pickle.dumps(result)).summary(1) == result.summary(1)
    assert pickle.loads(pickle.dumps(cohort)).reviews() == cohort.reviews()
    assert all(getattr(segsight, type(one).__name__) is type(one) for one in (result, cohort, registration, *parts))


def test_masks_in_different_memory_orders_combine():
    first, second = organs() == 1, organs(shift=3) == 1
    ours, theirs = Mask.from_array(np.ascontiguousarray(first)), Mask.from_array(np.asfortranarray(second))
    assert ours.order != theirs.order
    for mask, array in (
        (ours & theirs, first & second),
        (ours | theirs, first | second),
        (ours - theirs, first & ~second),
    ):
        assert np.array_equal(mask.to_array((0, 0, 0), first.shape), array)


def test_saved_results_find_their_inputs_from_another_folder(tmp_path):
    truth, a, b = folders(tmp_path, 2)
    cohort = segsight.evaluate_cohort(truth, [a, b], save=tmp_path / "s.segsight")
    (downloads := tmp_path / "far/downloads").mkdir(parents=True)
    (downloads / "downloaded.segsight").write_bytes(cohort.to_bytes())
    shutil.copy(tmp_path / "s.segsight", downloads)
    for path in downloads.iterdir():
        assert Cohort.open(path).cases == cohort.cases


def test_a_new_metric_and_a_new_format_reach_the_library_and_the_command(tmp_path, monkeypatch, command):
    monkeypatch.setitem(catalog.CATALOG, "fallout", None)

    @catalog.metric(
        "Fallout",
        formula="FP / (FP + TN)",
        unit=catalog.Unit.FRACTION,
        better=catalog.Better.LOWER,
        lesson="overlap",
        source=sources.TAHA,
    )
    def fallout(counts):
        """Share of the background that was taken."""
        return counts.fp / (counts.fp + counts.tn)

    reader = types.SimpleNamespace(read=lambda path: Raster(path.name, np.load(path)))
    monkeypatch.setitem(files.FORMATS, "cubes", files.Format("Cubes", (".cube",)))
    monkeypatch.setitem(sys.modules, "segsight.io.formats.cubes", reader)
    paths = [tmp_path / "r.cube", tmp_path / "p.cube"]
    for path, values in zip(paths, ([0, 1, 0, 0, 0], [0, 1, 1, 0, 0]), strict=True):
        with path.open("wb") as stream:
            np.save(stream, np.array([values, values], np.uint8))
    assert segsight.evaluate(*paths, metrics="all").table["fallout"].tolist() == [0.25]
    assert re.search(r"Fallout\n-+ +-+\n +1 +0.250", command("score", *paths, "--metrics", "fallout")[1])
    assert sources.TAHA in command("explain", "fallout")[1]
