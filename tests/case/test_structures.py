"""Names, regions, and folders with one file for each structure."""

import json

import numpy as np
import pytest
import writers
from phantoms import affine, image, organs, save

import segsight
from segsight import InputError

NAMES = ["liver", "Größe kidney"]
TABLES = {
    "clean": "label,name\n1,liver\n2,Größe kidney\n".encode(),
    "no header": "1,liver\n2,Größe kidney".encode(),
    "excel": "\ufeffLabel;Name\r\n\r\n1;liver\r\n;\r\n2;Größe kidney\r\n".encode(),
    "unicode text": "label\tname\r\n1\tliver\r\n2\tGröße kidney\r\n".encode("utf-16"),
    "name first": 'name,label\n"liver",1.0\n"Größe kidney",2.0\n'.encode(),
    "pandas index": ",label,name\n0,1,liver\n1,2,Größe kidney\n".encode(),
    "title": "My labels\n\nlabel,name\n0,background\n1, liver \n2,Größe kidney\n".encode(),
    "blanks": "1 liver\n2 Größe kidney\n".encode(),
    "itk-snap": '# IDX\n 0 0 0 0 0 0 0 "Clear"\n 1 255 0 0 1 1 1 "liver"\n 2 0 255 0 0.5 1 1 "Größe kidney"\n'.encode(),
    "nnunet": json.dumps({"labels": {"background": 0, "liver": 1, "Größe kidney": 2}}).encode(),
    "decathlon": json.dumps({"labels": {"0": "background", "1": "liver", "2": "Größe kidney"}}).encode(),
}


def rows(result, *columns):
    return result.table[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize("kind", TABLES)
def test_tables_of_names_as_people_save_them(tmp_path, kind):
    (path := tmp_path / "names.txt").write_bytes(TABLES[kind])
    assert segsight.evaluate(organs(), organs(), names=path).table["name"].tolist() == NAMES


def test_a_freesurfer_table(tmp_path):
    (path := tmp_path / "lut.txt").write_text(
        "#No. Label Name: R G B A\n0 Unknown 0 0 0 0\n1  Left-Amygdala 1 2 3 0\n\n2\t3rd-Ventricle 4 5 6 0\n"
    )
    assert segsight.evaluate(organs(), organs(), names=path).table["name"].tolist() == [
        "Left-Amygdala",
        "3rd-Ventricle",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,a\n1,b\n", "both a and b"),
        ("1,a\nx,b\n", "Line 2"),
        ("a,b\n", "no line"),
        ("0,1,a\n1,2,b\n", "two columns"),
        ("{", "Line 1 of names.csv is not valid JSON"),
    ],
)
def test_bad_tables_name_their_cause(tmp_path, text, cause):
    (path := tmp_path / "names.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        segsight.evaluate(organs(), organs(), names=path)


def test_nnunet_s_regions_and_ignore_label_are_found(tmp_path):
    labels = {"background": 0, "whole": [1, 2], "core": 2, "ignore": 3}
    reference, prediction = organs(), organs()
    reference[0], prediction[0] = 3, 1
    path = save(tmp_path / "labelsTs/case.nii.gz", reference)
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": labels}))
    result = segsight.evaluate(path, image(prediction))
    assert rows(result, "label", "name", "dice") == [["1+2", "whole", 1], [2, "core", 1]]
    assert "dataset.json" in result.notes[0]
    assert "dataset.json" in segsight.evaluate_registration(path, image(prediction)).notes[0]


def test_choosing_and_merging():
    options = {"names": {1: "Left Lung", 2: "right lung"}, "regions": {"lungs": ["left_lung", 2]}}
    swapped = np.choose(organs(), (0, 2, 1))
    assert rows(segsight.evaluate(organs(), swapped, **options), "label", "dice") == [[1, 0], [2, 0], ["1+2", 1]]
    assert rows(segsight.evaluate(organs(), swapped, labels=["lungs", "LEFT-LUNG"], **options), "name") == [
        ["lungs"],
        ["Left Lung"],
    ]


def test_names_on_both_sides_are_matched_whatever_their_numbers(tmp_path):
    def drawn(name, labels, names):
        return writers.slicer(
            tmp_path / f"{name}.seg.nrrd", [labels], affine(), [(one, 0, n) for n, one in enumerate(names, 1)]
        )

    reference, swapped = drawn("r", organs(), ["Left_Lung", "heart"]), np.choose(organs(), (0, 2, 1)).astype(np.uint8)
    assert rows(segsight.evaluate(reference, drawn("a", swapped, ["HEART", "left lung"])), "dice") == [[1], [1]]
    partly = segsight.evaluate(reference, drawn("b", swapped, ["cor", "left lung"]))
    assert rows(partly, "name", "status") == [["Left_Lung", "ok"], ["heart", "missed"], ["cor", "spurious"]]
    assert all(words in " ".join(partly.notes) for words in ("r.seg.nrrd has: heart", "b.seg.nrrd has: cor"))
    foreign = drawn("c", swapped, ["cor", "pulmo"])
    with pytest.raises(InputError, match=r"(?s)Left_Lung, heart.*cor, pulmo.*mapping=\.\.\. or aliases="):
        segsight.evaluate(reference, foreign)
    assert rows(segsight.evaluate(reference, foreign, mapping={"cor": "heart", "pulmo": "left lung"}), "dice") == [
        [1],
        [1],
    ]


def test_a_folder_with_one_file_for_each_structure(tmp_path, command):
    for side, shift in (("truth", 0), ("model", 1)):
        for name, mask in (
            ("all", organs(shift=shift) > 0),
            ("liver", organs(shift=shift) == 1),
            ("none", organs() > 9),
        ):
            save(tmp_path / side / f"{name}.nii.gz", mask)
    pair = tmp_path / "truth", tmp_path / "model"
    result = segsight.evaluate(*pair, per_structure=True)
    assert rows(result, "name", "status") == [["all", "ok"], ["liver", "ok"], ["none", "absent"]]
    assert result.score("dice", "liver") == segsight.evaluate(organs(), organs(shift=1)).score("dice", 1)
    assert "--per-structure" in command("score", *pair)[2]
    with pytest.raises(InputError, match="names="):
        segsight.evaluate(pair[0], image(organs()), per_structure=True)
    assert (
        segsight.evaluate(pair[0], image(organs()), per_structure=True, names={1: "liver"}).score("dice", "liver") == 1
    )
