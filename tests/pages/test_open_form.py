"""The Open page's controls, without a browser."""

from dataclasses import replace

import pytest
import writers
from phantoms import affine, folders, organs, save

from segsight.options import OPTIONS, Protocol
from segsight.pages.open.contents import Contents
from segsight.pages.open.controls import control_of, finished, taken
from segsight.pages.open.fields import Field
from segsight.study.build import make_study, read_cases
from segsight.study.tasks import REGISTRATION, SEGMENTATION


def contents(reference, prediction, **options):
    methods = {"model": {"prediction": prediction}}
    return Contents.of(make_study(SEGMENTATION, {"reference": reference}, methods, options))


@pytest.mark.parametrize("name", [one.name for one in REGISTRATION.options if not one.is_file])
def test_each_control_takes_a_remedy_s_value_and_gives_it_back(name):
    example = {"unet": {"threshold": 0.3, "mapping": "2=1"}} if name == "by_method" else OPTIONS[name].example or True
    given = finished({name: taken(OPTIONS[name], example)})
    if name == "cases":
        assert read_cases(given[name]) == read_cases(example)
    else:
        assert Protocol(**given) == Protocol(**{name: example}) != Protocol()


def test_a_new_option_has_a_control_by_how_it_is_parsed():
    assert control_of(replace(OPTIONS["labels"], name="keep")) == control_of(OPTIONS["labels"])
    assert taken(replace(OPTIONS["labels"], name="new", parse=complex), 2.0) == "2"


def test_what_is_half_filled_in_does_not_count():
    values = {}
    form = Field("form", "", lambda: values.get("form"), lambda value: values.update(form=value))
    form.part("mapping", "").item(1, "").item(1, "").set("liver")
    form.part("spacing", "").item(2, "").set(3.0)
    form.part("tolerance", "").part("others", "").item(0, "").item(0, "").set("a, b")
    assert finished(form.get()) == {}
    form.part("tolerance", "").part("others", "").item(0, "").item(1, "").set(0.0)
    assert Protocol(**finished(form.get())).tolerances == (("a, b", 0.0),)


def test_the_controls_offer_what_the_files_hold(tmp_path):
    reference = save(tmp_path / "truth.nii", organs())
    prediction = save(tmp_path / "model.nii", organs() * 2)
    found = contents(reference, prediction, names={1: "wall"}, labels=[1], ignore=[2])
    assert (found.structures, found.predicted) == ({1: "1 wall", 2: "2", 4: "4"}, {2: "2", 4: "4"})
    assert contents(*folders(tmp_path, 2)[:2]).cases == ["case000", "case001"]


def test_structures_are_offered_even_while_the_files_cannot_be_matched(tmp_path):
    reference = writers.slicer(tmp_path / "truth.seg.nrrd", [organs()], affine(), [("a", 0, 1), ("b", 0, 2)])
    prediction = writers.slicer(tmp_path / "model.seg.nrrd", [organs()], affine(), [("c", 0, 1), ("d", 0, 2)])
    found = contents(reference, prediction)
    assert [title[-1] for title in found.reference.values()] == ["a", "b"]
    assert [title[-1] for title in found.structures.values()] == ["a", "b", "c", "d"]
    (tmp_path / "broken.nii").write_bytes(b"nothing")
    assert contents(reference, tmp_path / "broken.nii").may_hold_more
