"""Folders as people have them."""

import re
import shlex
import tempfile
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st
from phantoms import image, organs, save

import segsight
from segsight import InputError
from segsight.report.pairing import command_for
from segsight.study.build import make_study
from segsight.study.discovery import methods
from segsight.study.tasks import SEGMENTATION

LABELS = image(organs()).to_bytes()
SCAN = image(np.random.default_rng(0).integers(-900, 900, organs().shape).astype(np.int16)).to_bytes()


def write(root, labels=(), scans=(), others=()):
    for names, content, ending in ((labels, LABELS, ".nii"), (scans, SCAN, ".nii"), (others, b"{}", "")):
        for name in names:
            (path := root / f"{name}{ending}").parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def study_of(reference, *predictions, **options):
    shared = {"reference": reference, "image": options.pop("image", None)}
    return make_study(SEGMENTATION, shared, methods.from_predictions(list(predictions)), options)


def paired(study, root):
    """For each case: its reference, its predictions and its scan."""

    def short(path):
        return path and str(path.relative_to(root)).removesuffix(".nii")

    return {
        case.name: (
            short(case.shared["reference"]),
            *(short(given.get("prediction")) for given in case.methods.values()),
            short(case.shared.get("image")),
        )
        for case in study.cases
    }


# A case's labels, its scan and its prediction, as each data set or tool names them.
PUBLIC = {
    "ACDC": ("p{n}/p{n}_frame01_gt", "p{n}/p{n}_frame01", "p{n}_frame01"),
    "BTCV": ("label000{n}", None, "img000{n}"),
    "LiTS": ("segmentation-{n}", "volume-{n}", "volume-{n}"),
    "Cellpose": ("00{n}_masks", "00{n}_img", "00{n}_img_cp_masks"),
    "BUSI": ("case ({n})_mask", "case ({n})", "case ({n})"),
    "nnU-Net": ("c{n}", "c{n}_0000", "c{n}_0000"),
    "autoPET": ("p{n}/study/SEG", "p{n}/study/SUV", "p{n}"),
    "DRIVE": ("0{n}_manual1", None, "0{n}_manual2"),
    "BraTS": ("B_00{n}/B_00{n}_seg", "B_00{n}/B_00{n}_t1ce", "B_00{n}"),
    "KiTS": ("case_0{n}/segmentation", "case_0{n}/imaging", "prediction_0{n}"),
    "BIDS": ("sub-0{n}/ses-1/anat/sub-0{n}_ses-1_seg", "sub-0{n}/ses-1/anat/sub-0{n}_ses-1_T2w", "sub-0{n}_ses-1_pred"),
    "Decathlon": ("labelsTr/liver_{n}", "imagesTr/liver_{n}", "fold_{n}/validation/liver_{n}"),
}


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("layout", PUBLIC)
def test_public_layouts(tmp_path, layout, count):
    rows = [
        [name and f"{side}/{name.format(n=n)}" for side, name in zip("rrp", PUBLIC[layout], strict=True)]
        for n in range(1, count + 1)
    ]
    write(tmp_path, [name for row in rows for name in row[::2]], filter(None, (row[1] for row in rows)))
    study = study_of(tmp_path / "r", tmp_path / "p")
    assert list(paired(study, tmp_path).values()) == [(labels, prediction, scan) for labels, scan, prediction in rows]
    assert not study.unused


def test_a_subject_with_sessions_is_a_case_for_each(tmp_path):
    names = ["sub-01/anat/sub-01_seg", *(f"sub-02/ses-{n}/anat/sub-02_ses-{n}_seg" for n in (1, 2))]
    write(tmp_path, [f"r/{name}" for name in names] + [f"p/{name}" for name in names[:2]])
    cohort = segsight.evaluate_cohort(tmp_path / "r", tmp_path / "p", labels=1)
    expected = {"sub-01": "ok", "sub-02_ses-1": "ok", "sub-02_ses-2": "no_prediction"}
    assert dict(zip(cohort.table["case"], cohort.table["status"], strict=True)) == expected


@pytest.mark.parametrize(
    ("ours", "theirs"), [("c{}_gt", "c{}_pred"), ("c{}", "c{}_pred"), ("c{}_gt", "c{}_seg"), ("c{}/label", "c{}/unet")]
)
def test_both_sides_in_one_folder(tmp_path, ours, theirs):
    write(tmp_path, [name.format(n) for name in (ours, theirs) for n in (1, 2)])
    assert paired(study_of(tmp_path, tmp_path), tmp_path) == {
        f"c{n}": (ours.format(n), theirs.format(n), None) for n in (1, 2)
    }


def offered(error, root):
    return [
        line.strip().removeprefix(f"{root}/")
        for line in str(error.value).splitlines()
        if "{case}" in line and str(root) in line
    ]


def test_what_could_be_meant_in_two_ways_is_refused_with_the_patterns_that_settle_it(tmp_path):
    write(tmp_path, [f"both/c{n}/{who}" for n in (1, 2) for who in ("ann", "bob")], others=["runs/plans.json"])
    with pytest.raises(InputError, match="Nothing says which files") as error:
        study_of(tmp_path / "both", tmp_path / "both")
    assert offered(error, tmp_path) == ["both/{case}/ann.nii", "both/{case}/bob.nii"]

    write(tmp_path, [f"{place}/c{n}" for n in (1, 2) for place in (f"runs/fold_{n}/validation", "runs/crossval")])
    with pytest.raises(InputError, match="c1 has 2 candidates") as error:
        study_of(tmp_path / "both/{case}/ann.nii", tmp_path / "runs")
    patterns = offered(error, tmp_path)
    assert sorted(patterns) == ["runs/crossval/{case}.nii", "runs/fold_{fold}/validation/{case}.nii"]
    with pytest.raises(InputError, match="is named like a case") as error:
        study_of(tmp_path / "both", tmp_path / patterns[0])
    assert offered(error, tmp_path) == ["both/{case}/ann.nii", "both/{case}/bob.nii"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["case1"], ["case2"]),
        (["p1_frame01"], ["p1_frame12"]),
        (["p1_t1", "p1_t2"], ["p2_t1", "p2_t2"]),
        (["case_1", "ctrl_2"], ["case_2"]),
        (["p1_1", "p2_1", "p3_1"], ["x1_1", "x1_2"]),
        (["case_1", "case_2"], ["case_3", "case_4"]),
    ],
)
def test_other_cases_are_not_taken_for_partners(tmp_path, ours, theirs):
    write(tmp_path, [*(f"r/{name}" for name in ours), *(f"p/{name}" for name in theirs)])
    with pytest.raises(InputError, match="is named like a case"):
        study_of(tmp_path / "r", tmp_path / "p")


def test_a_trainer_s_folder_is_one_method_with_its_folds_through_every_interface(tmp_path, command):
    write(
        tmp_path,
        [name for n in range(4) for name in (f"gt/c{n}", f"trainer/fold_{n % 2}/validation/c{n}")],
        others=["trainer/fold_0/debug.json"],
    )
    (tmp_path / "trainer/fold_0/loop").symlink_to(tmp_path / "trainer")
    for source in ("trainer", "trainer/fold_{fold}/validation/{case}.nii", "trainer/fold_{fold}/*/{case}"):
        cohort = segsight.evaluate_cohort(tmp_path / "gt", tmp_path / source, labels=1)
        assert (cohort.methods, cohort.attributes["fold"].tolist()) == (["trainer"], ["0", "1", "0", "1"])
    typed = shlex.split(command_for(cohort.study, {"labels": [1], "tolerance": {1: 3.0, "default": 1.0}}))
    assert command(*typed[1:], "-o", tmp_path / "s.csv")[0] == 0
    assert pandas.read_csv(tmp_path / "s.csv")["fold"].tolist() == [0, 1, 0, 1]
    saved = segsight.Cohort.open(tmp_path / "s.segsight")
    assert (saved.attributes.equals(cohort.attributes), saved.protocol.tolerances) == (True, ((1, 3),))
    listing = command("pairs", tmp_path / "gt", tmp_path / "trainer")[1]
    assert "fold_1/validation/c3.nii" in listing and "debug.json" in listing


def test_patterns_name_methods_and_structures(tmp_path):
    for case in ("a b", "c"):
        for folder, shift in (("gt", 0), ("out/unet", 0), ("out/swin", 1)):
            for label, organ in enumerate(("liver", "left_kidney"), 1):
                save(tmp_path / folder / case / f"{case}-{organ}.nii", organs(shift=shift) == label)
    patterns = [tmp_path / folder / "{case}/{case}-{structure}.nii" for folder in ("gt", "out/{method}")]
    cohort = segsight.evaluate_cohort(*patterns, save=tmp_path / "kept.segsight")
    assert (list(cohort.cases), cohort.methods, cohort.structures) == (
        ["a b", "c"],
        ["swin", "unet"],
        ["left_kidney", "liver"],
    )
    assert (cohort.table["dice"] == 1).tolist() == [False, False, True, True] * 2
    save(tmp_path / "out/unet/c/c-liver.nii", organs() == 2)
    assert segsight.evaluate_cohort(*patterns, save=tmp_path / "kept.segsight").table["dice"].iloc[-1] == 0
    one = segsight.evaluate(*(tmp_path / folder / "c/c-{structure}.nii" for folder in ("gt", "out/swin")))
    assert one.table["dice"].tolist() == cohort.table["dice"].tolist()[4:6]
    with pytest.raises(InputError, match="No file fits"):
        segsight.evaluate_cohort(patterns[0], tmp_path / "out/{case}.nrrd")


def test_a_manifest_names_the_files_and_the_attributes(tmp_path, command):
    write(tmp_path, ["x", "y", "z"], ["scan"])
    rows = "Case;Method;Reference;Prediction;Image;site;dice\none;a;x.nii;y.nii;scan.nii;Köln;high\n"
    rows += "one;b;x.nii;z.nii;;;\ntwo;a;y.nii;z.nii;;Bern;\n"
    (manifest := tmp_path / "cases.csv").write_text(rows)
    assert command("score", "--manifest", manifest, "--labels", 1, "-o", tmp_path / "s.csv")[0] == 1
    table = pandas.read_csv(tmp_path / "s.csv")
    assert table[["case", "method", "status", "site"]].to_numpy().tolist() == [
        ["one", "a", "ok", "Köln"],
        ["one", "b", "ok", "Köln"],
        ["two", "a", "ok", "Bern"],
        ["two", "b", "no_prediction", "Bern"],
    ]
    assert (table["dice"][0], table["case dice"][0]) == (1, "high")
    assert segsight.evaluate_cohort(manifest=manifest).cases["one"].shared["image"].name == "scan.nii"
    assert command("report", "--manifest", manifest, "-o", tmp_path / "r.html")[0] == 1
    assert command("score", "--manifest", manifest, "-o", manifest)[0] == 2 and manifest.read_text() == rows


IDENTITIES = [
    lambda n: f"{n:03}",
    lambda n: f"case_{n}",
    lambda n: f"p{n // 2}_frame{n % 2}",
    lambda n: f"{('ctrl', 'pat')[n % 2]}{n // 2}",
    lambda n: "".join("bcdfghjk"[int(digit, 8)] + "a" for digit in f"{n + 64:o}"),
]
REFERENCES = [
    "{id}",
    "{id}_seg",
    "label_{id}",
    "{id}/mask",
    "{id}/{id}_gt",
    "site_{site}/{id}",
    "{id}/study/SEG",
    "{id}_manual1",
]
SCANS = [None, "{id}_0000", "{id}_img", "{id}/ct", "{id}/study/SUV", "images/{id}"]
PREDICTIONS = [
    "{id}",
    "{id}_pred",
    "img_{id}",
    "{id}/pred",
    "fold_{fold}/validation/{id}",
    "{id}_0000",
    "unet2_{id}_out",
    "{id}/out",
    "{id}_manual2",
]


@given(st.data())
@settings(max_examples=250)
def test_a_random_layout_is_paired_rightly_or_refused_and_every_file_is_accounted_for(data):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    identity, reference, scan, prediction = map(pick, (IDENTITIES, REFERENCES, SCANS, PREDICTIONS))
    numbers = data.draw(st.lists(st.integers(0, 13), min_size=1, max_size=7, unique=True))
    predicted = numbers[: max(len(numbers) - pick([0, 0, 1, 2]), 1)] + pick([[], [], [14], [15, 16]])
    copied = predicted[: pick([0, 0, 0, 1, 9])]

    def names(template, which):
        return {template.format(id=identity(n), site=n % 2, fold=n % 3): n for n in which} if template else {}

    labels = (
        names(f"r/{reference}", numbers) | names(f"p/{prediction}", predicted) | names(f"p/old/{prediction}", copied)
    )
    scans = names(scan and f"r/{scan}", numbers[pick([0, 0, 1]) :])
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write(root, labels, scans, ["r/dataset.json", "p/log.txt"])
        try:
            study = study_of(root / "r", root / "p")
        except InputError:
            event("refused")
            assert copied or re.search("unet2|manual|0000", reference + prediction), "names that agree were refused"
            return
        event("paired")
        found = paired(study, root).values()
        assert sorted(labels[row[0]] for row in found) == sorted(numbers)
        for ours, theirs, picture in found:
            assert labels.get(theirs) == (labels[ours] if labels[ours] in predicted else None)
            assert picture is None or scans[picture] == labels[ours]
        used = {path for case in study.cases for path in case.paths}
        assert used.isdisjoint(study.unused)
        assert used | study.unused.keys() == {path for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("r/img_1 r/img_2_mask p/img_1 p/img_2_pred", {"img_1": "img_1", "img_2": "img_2_pred"}),
        ("r/c1 r/c2 p/c1 p/old/c1 p/old/c2", {"c1": "c1", "c2": None}),
        ("r/c1 r/copy/c1 p/c1 p/masks/c1", {"c1": "c1"}),
        ("r/p1/frame1 r/p2/frame4 p/p1/frame1 p/p9/frame4", {"p1": "p1/frame1", "p2": None}),
        ("r/s1/ses-1/x r/s2/ses-1/x p/s1/ses-1/x p/s2/ses-2/x", {"s1": "s1/ses-1/x", "s2": None}),
        ("r/a/1 r/a/2 r/b/3 r/b/4 p/a/1 p/a/3 p/b/4", {"1": "a/1", "2": None, "3": None, "4": "b/4"}),
        ("r/c1/rater1 r/c2/rater3 p/c1/rater2 p/c2/rater1", {"c1": "c1/rater2", "c2": "c2/rater1"}),
        ("r/c1/segmentation r/c1/instances/kidney-1 r/c1/instances/kidney-2 p/c1", {"c1": "c1"}),
        ("r/img_1 r/img_2 p/img_1 p/img_1_gt p/img_2", "img_1 has 2 candidates"),
        ("r/c1 p/c1_gt p/c1_unet", "c1 has 2 candidates"),
        ("r/c1 p/gt/c1 p/result/c1", "c1 has 2 candidates"),
        ("r/c1/liver p/c2/liver", "is named like a case"),
    ],
)
def test_a_copy_an_old_version_or_another_case_s_file_is_no_prediction(tmp_path, names, expected):
    write(tmp_path, names.split())
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            study_of(tmp_path / "r", tmp_path / "p")
    else:
        found = paired(study_of(tmp_path / "r", tmp_path / "p"), tmp_path)
        assert {case: row[1] and row[1].removeprefix("p/") for case, row in found.items()} == expected


def test_the_references_are_no_method_and_the_predictions_no_case(tmp_path):
    write(tmp_path, [name.format(n) for n in (1, 2) for name in ("x/gt/c{}", "x/unet/c{}", "y/c{}", "y/c{}_pred")])
    assert study_of(tmp_path / "x/gt", tmp_path / "x/{method}/{case}.nii").methods == ["unet"]
    assert list(paired(study_of(tmp_path / "y/{case}.nii", tmp_path / "y/{case}_pred.nii"), tmp_path)) == ["c1", "c2"]
    with pytest.raises(InputError, match="but the references themselves"):
        study_of(tmp_path / "x/gt/{case}.nii", tmp_path / "x/gt")


def test_a_case_s_folder_of_structures_may_hold_other_folders(tmp_path):
    organ_files = [
        f"{folder}/{organ}" for folder in ("r/c1", "r/c1/old", "p/c1/organs") for organ in ("liver", "spleen")
    ]
    write(tmp_path, organ_files, ["p/c1/ct"], ["r/c1/logs/log.txt"])
    study = study_of(tmp_path / "r", tmp_path / "p", per_structure=True)
    assert paired(study, tmp_path) == {"c1": ("r/c1", "p/c1/organs", None)}
    assert tmp_path / "r/c1/old/liver.nii" in study.unused


def test_a_method_s_name_may_hold_an_equals_sign(tmp_path):
    (folder := tmp_path / "lr=0.1").mkdir()
    assert methods.from_text({"prediction": [f"lr=0.1={folder}"]}) == {"lr=0.1": {"prediction": folder}}


def test_a_manifest_with_two_columns_of_one_name_is_refused(tmp_path):
    (tmp_path / "m.csv").write_text("case,reference,prediction,Prediction\na,x.nii,y.nii,z.nii\n")
    with pytest.raises(InputError, match="two columns called prediction"):
        segsight.evaluate_cohort(manifest=tmp_path / "m.csv")


def test_scores_among_the_predictions_are_no_scans(tmp_path):
    write(
        tmp_path,
        [f"r/{kind}_{n}" for kind in ("benign", "malignant") for n in (1, 2)],
        ["p/malignant_1", "p/malignant_2"],
    )
    write(tmp_path, ["p/benign_1", "p/benign_2"])
    assert all(
        row[1] == f"p/{case}" for case, row in paired(study_of(tmp_path / "r", tmp_path / "p"), tmp_path).items()
    )


@pytest.mark.parametrize(("ours", "theirs"), [("liver_{}", "output_{}"), ("mask_{}", "pred_{}"), ("{}", "{}")])
def test_sides_that_count_from_0_and_from_1_are_a_question(tmp_path, ours, theirs):
    write(tmp_path, [name for n in range(10) for name in (f"r/{ours.format(n + 1)}", f"p/{theirs.format(n)}")])
    with pytest.raises(segsight.Question, match="counts from 0") as question:
        study_of(tmp_path / "r", tmp_path / "p")
    assert "{case}" not in str(question.value)


def test_a_loose_match_that_leaves_files_on_both_sides_is_a_question_whose_patterns_work(tmp_path):
    write(tmp_path, [f"r/liver_{n}" for n in (1, 2, 3, 4)] + [f"p/output_{n}" for n in (1, 2, 3, 7)])
    with pytest.raises(segsight.Question, match="output_7 without a reference, and liver_4") as question:
        study_of(tmp_path / "r", tmp_path / "p")
    patterns = re.search(r"the patterns (\S+) and (\S+)\. ", str(question.value)).groups()
    found = paired(study_of(*patterns), tmp_path)
    assert [row[1] for row in found.values()] == ["p/output_1", "p/output_2", "p/output_3", None]


def test_two_observers_in_one_folder_or_in_two(tmp_path):
    eyes = ["01L", "01R", "02L", "02R"]
    for first, second in (("both", "both"), ("first", "second")):
        write(
            tmp_path, [name for eye in eyes for name in (f"{first}/Image_{eye}_1stHO", f"{second}/Image_{eye}_2ndHO")]
        )
    write(tmp_path, scans=[f"both/Image_{eye}" for eye in eyes])
    with pytest.raises(segsight.Question) as question:
        study_of(tmp_path / "both", tmp_path / "both")
    for sides in (["first", "second"], offered(question, tmp_path)):
        found = paired(study_of(*(tmp_path / one for one in sides)), tmp_path).values()
        assert [(ours[-9:], theirs[-9:]) for ours, theirs, _ in found] == [(f"{e}_1stHO", f"{e}_2ndHO") for e in eyes]


def test_the_cell_tracking_challenge_s_sequences(tmp_path):
    rows = [(f"r/0{s}_GT/SEG/man_seg00{n}", f"p/0{s}_RES/mask00{n}", None) for s in (1, 2) for n in range(3)]
    write(tmp_path, [name for row in rows for name in row[:2]])
    assert list(paired(study_of(tmp_path / "r", tmp_path / "p"), tmp_path).values()) == rows


@pytest.mark.parametrize("ending", ["dseg", "aseg"])
def test_a_case_s_own_labels_are_not_its_image(tmp_path, ending):
    names = [f"sub-0{n}/anat/sub-0{n}" for n in (1, 2)]
    write(tmp_path, [f"{side}/{name}_{ending}" for side in "rp" for name in names], [f"r/{name}_T1w" for name in names])
    found = paired(study_of(tmp_path / "r", tmp_path / "p", image=tmp_path / "r"), tmp_path)
    assert [row[2] for row in found.values()] == [f"r/{name}_T1w" for name in names]


def test_a_method_that_cannot_be_paired_is_asked_about_once_and_the_others_are_scored(tmp_path, command):
    write(tmp_path, [f"{folder}/c{n}" for n in range(60) for folder in ("r", "good", "runs/a", "runs/b", "runs/c")])
    status, printed, said = command("score", *(tmp_path / name for name in ("r", "good", "runs")), "--metrics", "dice")
    assert (status, said.count("candidates"), "several for 59 more cases" in said) == (1, 1, True)
    assert "1.000" in printed and "until a question is answered: runs" in " ".join(printed.split())
