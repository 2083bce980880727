"""The text parsers: spoilt rows are never dropped in silence, and no text crashes them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segsight import InputError, Protocol
from segsight.io.landmarks import read_landmarks
from segsight.io.names import with_names
from segsight.registration.batch import read_manifest

READERS = {
    "names.csv": lambda path: with_names(Protocol(), path),
    "points.csv": lambda path: read_landmarks(path, "fixed"),
    "pairs.csv": read_manifest,
}


def read(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return READERS[name](folder / name)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("names.csv", "label,name\n\nn/a,liver\n2,spleen\n", "Line 3 .* no whole number"),
        ("names.csv", "label,name\n1,\n2,\n", "no names"),
        ("points.csv", "x,y\n?,2\n3,4\n5,7\n", "Line 2 .* where a coordinate belongs"),
        ("points.csv", "name,x,y,z\na,1,2,3\nb,4,5,6\nTotal,5,7,9\n", "Line 4 .* not a point"),
        ("pairs.csv", "case,fixed_labels\none,\n", "Line 2 .* names no file"),
    ],
)
def test_a_spoilt_row_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


def test_other_spellings_give_the_clean_result(tmp_path):
    assert read(tmp_path, "names.csv", "1.2E+01,left\xa0kidney\n").names == ((12, "left kidney"),)
    points = read(tmp_path, "points.csv", "name,S,A,R\n,mm,mm,mm\na,1,2,3\n")
    assert (points.points.tolist(), points.stated) == ([[3, 2, 1]], "ras")
    (tmp_path / "a.nii").touch()
    jobs = read(tmp_path, "pairs.csv", "case,method,warped_labels\nJosé,a,a.nii\nJOSE\u0301,b,a.nii\n").jobs
    assert [(job.case, list(job.methods)) for job in jobs] == [("José", ["a", "b"])]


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


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=150, deadline=None, derandomize=True)
@given(TABLES)
def test_any_text_is_read_or_refused(tmp_path_factory, name, text):
    try:
        read(tmp_path_factory.getbasetemp(), name, text)
    except InputError as error:
        assert error.__cause__ is None, "a crash was caught, where the parser should name the cause"
