"""The text parsers: spoilt rows are never dropped in silence, and no text crashes them."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segsight import InputError, Protocol
from segsight.io.tables.landmarks import read_landmarks
from segsight.io.tables.names import with_names
from segsight.io.transforms.affines import read_affine
from segsight.study.build import make_study, read_cases
from segsight.study.tasks import REGISTRATION

READERS = {
    "names.csv": lambda path: with_names(Protocol(), path),
    "names.json": lambda path: with_names(Protocol(), path),
    "points.csv": lambda path: read_landmarks(path, "fixed"),
    "pairs.csv": lambda path: make_study(REGISTRATION, {}, {}, {}, manifest=path),
    "cases.csv": lambda path: list(read_cases(path)),
    "matrix.txt": read_affine,
    "points.fcsv": lambda path: read_landmarks(path, "fixed"),
    "points.json": lambda path: read_landmarks(path, "fixed"),
}
FCSV = "# Markups fiducial file version = 4.13\n# CoordinateSystem = {}\n"


def read(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return READERS[name](folder / name)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("names.csv", "label,name\n\nn/a,liver\n2,spleen\n", "Line 3 .* no whole number"),
        ("names.csv", "label,name\n1,\n2,\n", "no names"),
        ("names.csv", "label,name\n1,kidney\n#REF!,liver\n", "Line 3 .* no whole number"),
        ("names.csv", '1,"kidney\n2,liver\n', "Line 1 .* does not close"),
        ("points.csv", 'x,y,note\n1,2,seen\n4,5,"\n7,8,"\n1,1,ok', "Line 3 .* does not close"),
        ("names.csv", '1,"left\nkidney"\nx,liver\n', "Line 3 .* no whole number"),
        ("points.csv", "x,y\n?,2\n3,4\n5,7\n", "Line 2 .* where a coordinate belongs"),
        ("points.csv", "name,x,y,z\na,1,2,3\nb,4,5,6\nTotal,5,7,9\n", "Line 4 .* not a point"),
        ("pairs.csv", "case,fixed_labels\none,\n", "Line 2 .* names no file"),
        ("cases.csv", "case\n", "names no case"),
        ("points.fcsv", FCSV.format("LPS") + "a,1,2,3\nb,1,,3\n", "Line 4 .* three coordinates"),
        ("points.fcsv", FCSV.format("XYZ") + "a,1,2,3\n", "coordinate system XYZ"),
        ("points.json", '{"markups": [{"controlPoints": [{"label": "a"}]}]}', "Point 1 .* never placed"),
        ("points.fcsv", FCSV.format("LPS") + "a,0,0,0,0,0,0,1,1,1,0,F,,,0,0\n", "Point 1 .* never placed"),
        ("points.csv", "label,l,p,s,defined,selected\na,1,2,3,1,1\nb,0,0,0,0,1\n", "Point 2 .* never placed"),
        ("matrix.txt", "1 0 0 0\n0 1 0\n0 0 1 0\n0 0 0 1", "four lines of four"),
        ("matrix.txt", "1 0 0 0\n0 1 n/a 0\n0 0 1 0\n0 0 0 1", "line 2 has 'n/a'"),
    ],
)
def test_a_spoilt_row_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["é", "Größe", "µ–1", "œsophage"])
def test_names_keep_their_letters(tmp_path, encoding, name):
    (tmp_path / "names.csv").write_text(f"1,{name}\n", encoding)
    assert with_names(Protocol(), tmp_path / "names.csv").names == ((1, name),)


@pytest.mark.parametrize(
    ("encoding", "name"), [("gbk", "左心室"), ("shift_jis", "左心室"), ("cp1251", "печень"), ("cp1252", "Größe")]
)
def test_a_code_page_is_never_guessed(tmp_path, encoding, name):
    (tmp_path / "names.csv").write_text(f"1,{name}\n", encoding)
    with pytest.raises(InputError, match="Save it in UTF-8"):
        with_names(Protocol(), tmp_path / "names.csv")


def test_other_spellings_give_the_clean_result(tmp_path):
    assert read(tmp_path, "names.csv", "1.2E+01,left\xa0kidney\n").names == ((12, "left kidney"),)
    assert read(tmp_path, "cases.csv", 'case,remark\na,"two\nlines"\nb,5" wide\nc,\n') == ["a", "b", "c"]
    assert read(tmp_path, "points.csv", "name,x,y\napex,1.5,−2.25\n").points.tolist() == [[1.5, -2.25]]
    assert read(tmp_path, "names.json", '{"labels": {"0": "air", "1": "a", "2": "a"}}').names == ((1, "a"), (2, "a"))
    assert read(tmp_path, "points.fcsv", FCSV.format("RAS") + "1,4,5,6,0,0,0,1,1,1,0,F,a; b,\n").names == ("F",)
    assert read(tmp_path, "matrix.txt", "2, 0, 0, 0,\n0, 1, 0, 0, # y\n0, 0, 1, 0,\n0, 0, 0, 1\n").matrix[0, 0] == 2
    assert read(tmp_path, "names.json", '{"labels": {"1": "a", "2": "ignore"}}').ignore == (2,)
    assert read(tmp_path, "points.fcsv", FCSV.format("RAS").replace(" ", "\xa0") + "1,4,5,6\n").stated == "ras"
    assert read(tmp_path, "points.csv", "name,x,y\n,1,2\n,3,4\n").names == ()
    inches = 'label,name,note\n1,"liver,",3" margin\n#TODO! more\n2,spleen,\n3,"kidney",2" margin\n'
    assert read(tmp_path, "names.csv", inches).names == ((1, "liver,"), (2, "spleen"), (3, "kidney"))
    points = read(tmp_path, "points.csv", "name,S,A,R\n,mm,mm,mm\na,1,2,3\n")
    assert (points.points.tolist(), points.stated) == ([[3, 2, 1]], "ras")
    (tmp_path / "a.nii").touch()
    jobs = read(tmp_path, "pairs.csv", "case,method,warped_labels\nJosé,a,a.nii\nJOSE\u0301,b,a.nii\n").cases
    assert [(job.name, list(job.methods)) for job in jobs] == [("José", ["a", "b"])]


@pytest.mark.parametrize(
    "text", ["a 1\nb\n", "a 1, b", "Test set;\nfold;Case ID\n0;a 1\n1;b\n2;\n", "name\tcase\nx\ta 1\ny\tb"]
)
def test_lists_of_cases(tmp_path, text):
    assert read(tmp_path, "cases.csv", text) == ["a 1", "b"]


@pytest.mark.parametrize(("between", "decimal"), [("  ", "."), ("\t", "."), (", ", "."), (";", ","), (" ", ",")])
def test_matrices(tmp_path, between, decimal):
    matrix = np.array([[1.5, 0, 0, -2.25], [0, 1, 0, 3], [0, 0.5, 1, 0], [0, 0, 0, 1]])
    text = "\n".join(between.join(f"{value:g}".replace(".", decimal) for value in row) + " " for row in matrix)
    assert (read(tmp_path, "matrix.txt", text).matrix == matrix).all()


CELLS = st.sampled_from(
    [
        *["0", "1", "2", "-3.5", "1,5", "1e999", "9" * 30, "nan", "²", "٣", "", '"', "#", "\0", "~x", "+"],
        *["label", "name", "x", "y", "z", "R", "A", "point", "index", "case", "method", "transform", "fixed_labels"],
    ]
)
TABLES = st.builds(
    lambda rows, separator: "\n".join(separator.join(row) for row in rows),
    st.lists(st.lists(CELLS | st.text(max_size=3), max_size=5), max_size=5),
    st.sampled_from(",;\t "),
)


JUNK = st.recursive(
    st.none() | st.integers() | st.floats() | CELLS, lambda inner: st.lists(inner, max_size=4), max_leaves=6
)


def entries(**fields):
    return st.fixed_dictionaries({}, optional={name: values | JUNK for name, values in fields.items()})


POINTS = entries(
    position=st.lists(st.floats() | JUNK, min_size=3, max_size=3), label=CELLS, positionStatus=st.just("defined")
)
LISTS = entries(
    controlPoints=st.lists(POINTS | JUNK, max_size=2),
    coordinateSystem=st.sampled_from(["LPS", "ras"]),
    coordinateUnits=st.sampled_from(["um", ["mm", "UCUM", "millimeter"]]),
)
TEXTS = {
    "names.json": entries(labels=st.dictionaries(CELLS, JUNK, max_size=3)).map(json.dumps),
    "points.fcsv": st.builds(lambda system, rows: FCSV.format(system) + rows, CELLS, TABLES),
    "points.json": entries(markups=st.lists(LISTS, min_size=1, max_size=2)).map(json.dumps),
    "matrix.txt": TABLES.map(lambda text: text.replace("\0", "")),  # With a zero byte, it is ITK's to read.
}


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
def test_any_text_is_read_or_refused(tmp_path_factory, name, data):
    try:
        read(tmp_path_factory.getbasetemp(), name, data.draw(TEXTS.get(name, TABLES)))
    except InputError as error:
        assert error.__cause__ is None, "a crash was caught, where the parser should name the cause"
