"""Patients' export folders, aliases, common slices, and contours with no scan."""

import clinic
import numpy as np
import pandas
import pydicom
import pytest
import writers
from hypothesis import given, settings
from phantoms import affine, ball, mask_pairs
from scipy import ndimage
from scipy.spatial.distance import cdist

import segsight
from segsight import InputError
from segsight.io.tables.aliases import aliases_csv, read_aliases
from segsight.surfaces.conventions import CONVENTIONS


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return clinic.export(tmp_path_factory.mktemp("clinic") / "export")


def test_five_patients_go_from_their_folders_to_one_table(export, tmp_path, command):
    status, _, message = command("score", export, export)
    patterns = [f"{export}/{{case}}/{title}" for title in ("Approved", "DL v2")]
    assert status == 2 and all(pattern in message for pattern in patterns)
    assert command("aliases", *patterns, "-o", tmp_path / "aliases.csv")[0] == 0
    aliases = read_aliases(tmp_path / "aliases.csv")
    assert {name: sorted(map(str.lower, spellings)) for name, spellings in aliases.items()} == {
        "Parotid_L": ["l_parotid", "lt parotid"],
        "Parotid_R": ["parotis re", "r_parotid", "rt parotid"],
        "SpinalCord": ["cord", "myelon"],
    }
    options = "--aliases", tmp_path / "aliases.csv", "--labels", *clinic.ORGANS, "--common-slices", "SpinalCord"
    assert command("score", *patterns, *options, "-o", tmp_path / "scores.csv")[0] == 0
    table = pandas.read_csv(tmp_path / "scores.csv")
    errors = table.pivot(index="case", columns="structure", values="hd")
    assert errors.to_dict("list") == {"Parotid_L": [0, 0, 2, 0, 0], "Parotid_R": [0] * 5, "SpinalCord": [0] * 5}
    assert set(table["method"]) == {"DL v2"} and writers.PATIENT not in (tmp_path / "scores.csv").read_text()
    cohort = segsight.Cohort.open(tmp_path / "scores.segsight")
    for case in cohort.cases.values():
        scan = segsight.evaluate(*case.paths[::2], image=case.shared["image"], aliases=aliases).case.image
        assert scan.grid.shape == clinic.SHAPE


def test_titles_that_say_which_side_is_which_need_no_pattern(tmp_path):
    export = clinic.export(tmp_path, ("Auto contours", "Manual"))
    suggested = segsight.suggest_aliases(export, export)
    aliases = suggested.groupby("structure")["spelling"].agg(list).to_dict()
    cohort = segsight.evaluate_cohort(export, export, aliases=aliases)
    assert list(cohort.cases) == [f"patient{number}" for number in range(5)]
    assert set(cohort.table.query("name == 'z_ring'")["status"]) == {"spurious"}
    assert sorted(cohort.structures) == [*clinic.ORGANS, "z_ring"]
    assert sorted(set(cohort.study.unused.values())) == [
        "a DICOM RTDOSE",
        "a DICOM RTPLAN",
        "a scan that no case needs",
    ]


def test_one_broken_structure_set_is_its_method_s_failure_and_titles_name_methods(tmp_path):
    export = clinic.export(tmp_path)
    for path in (export / "patient2").glob("RS*"):
        if pydicom.dcmread(path).StructureSetLabel == "DL v2":
            path.write_bytes(path.read_bytes()[:200])
    cohort = segsight.evaluate_cohort(
        export / "{case}/Approved", export / "{case}/{method}", cases=["patient2", "patient3"]
    )
    assert cohort.methods == ["DL v2"]
    assert set(cohort.table.query("case == 'patient2'")["status"]) == {"no_prediction"}


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_structure_set_that_is_cut_short_does_not_spoil_the_scan_beside_it(tmp_path, share):
    export = clinic.export(tmp_path)
    for path in (export / "patient2").glob("RS*"):
        if pydicom.dcmread(path).StructureSetLabel == "DL v2":
            path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    cohort = segsight.evaluate_cohort(export / "{case}/Approved", export / "{case}/DL v2", cases=["patient2"])
    assert cohort.problems["at_fault"].tolist() == ["prediction"]
    assert cohort.summary("dice")["mean"][0] == 0


def test_notes_on_files_that_are_named_by_uids_say_which_side_they_mean(export):
    cohort = segsight.evaluate_cohort(
        export / "{case}/Approved", export / "{case}/DL v2", cases=["patient2", "patient3"]
    )
    notes = cohort.gathered_notes(8)
    assert "patient3: Structures are matched by name. Only the reference has: cord, z_ring." in notes
    assert not [note for note in notes if ".dcm" in note]


def test_a_planning_ring_that_is_not_chosen_explains_no_error():
    organ, ring = (ball((40, 40, 30), (20, 20, 15), radius) for radius in (6, 14))
    reference, prediction = organ + 2 * (ring & ~organ), ball((40, 40, 30), (20, 20, 15), 10).astype(int)
    assert [
        segsight.evaluate(reference, prediction, labels=labels).failures(1)[0].kind for labels in ([1], [1, 2])
    ] == ["over-segmentation", "taken for another structure"]


def test_the_frame_of_reference_counts_for_more_than_a_file_s_name(export, tmp_path):
    for number in range(3):
        for path, side, shift in zip(sorted((export / f"patient{number}").glob("RS*")), "rp", (0, 1), strict=True):
            (tmp_path / side).mkdir(exist_ok=True)
            (tmp_path / side / f"RS{(number + shift) % 3}.dcm").write_bytes(path.read_bytes())
    cases = segsight.evaluate_cohort(tmp_path / "r", tmp_path / "p").cases
    assert [case.methods["p"]["prediction"].stem for case in cases.values()] == ["RS1", "RS2", "RS0"]


def test_a_mapping_applies_where_its_names_occur(export):
    patterns = [export / "{case}" / title for title in ("Approved", "DL v2")]
    mapping = [("SpinalCord", "Cord"), ("Parotid_L", "Lt Parotid"), ("Parotid_L", "L_PAROTID"), ("Brain", "Hirn")]
    cohort = segsight.evaluate_cohort(
        *patterns, mapping=mapping, labels=["Cord", "Lt Parotid", "L_PAROTID", "parotid l"]
    )
    assert cohort.problems.empty
    assert cohort.table.query("name.str.lower() == 'cord'")["dice"].tolist() == [0.75] * 3
    assert "Brain to Hirn" in " ".join(cohort.case_notes("patient0", "DL v2"))


def test_two_files_in_a_patient_s_folder_find_their_scan(export):
    result = segsight.evaluate(*sorted((export / "patient3").glob("RS*")))
    assert (result.case.image.grid.shape, result.scored[0].aligned.grid.spacing.tolist()) == (clinic.SHAPE, [2, 2, 3])


def test_aliases_come_back_as_they_were_written_and_must_not_clash(tmp_path):
    aliases = {"=A, left": ["-a", "左"], "#b": [], "c": ["c 1", "c2", 'c "3"']}
    (tmp_path / "a.csv").write_bytes(aliases_csv(aliases))
    assert read_aliases(tmp_path / "a.csv") == aliases
    (tmp_path / "a.csv").write_text("a,b\nc,d; e\n")
    assert read_aliases(tmp_path / "a.csv") == {"a": ["b"], "c": ["d; e"]}
    (tmp_path / "a.csv").write_text("spellings,structure\nb,a\n")
    with pytest.raises(InputError, match="names first"):
        read_aliases(tmp_path / "a.csv")
    with pytest.raises(InputError, match="stands for both"):
        segsight.Protocol(aliases={"left": ["Parotid"], "right": ["parotid"]})


@pytest.mark.parametrize(
    ("half_width", "radius", "dice", "hausdorff", "share_far_off"),
    [
        (10, 12.5, 0.830398, 5, 0.710185),
        (10, 10, 0.879802, 4.142136, 0.541742),
        (40, 44, 0.898818, 15.464275, 0.858815),
    ],
)
@pytest.mark.parametrize("matrix", [np.diag([1, 1, 2.5, 1]), affine((1, 1, 3), (3.03, -7.77, 1.2), (10, -20, 0))])
def test_contours_with_no_scan_meet_a_published_phantom(
    tmp_path, matrix, half_width, radius, dice, hausdorff, share_far_off
):
    """Boukerroui and others (2022), doi:10.17632/9xjyrftzth.1: a circle that touches one side of a square."""
    square = half_width * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)]) + (radius - half_width, 0)
    paths = [
        writers.rtstruct(
            tmp_path / f"{name}.dcm",
            {"shape": [("CLOSED_PLANAR", np.column_stack([ring, np.full(len(ring), height)])) for height in range(3)]},
            matrix,
        )
        for name, ring in (("square", square), ("circle", circle))
    ]
    result = segsight.evaluate(*paths, contour_grid=0.1, tolerance=1)
    assert result.score("dice") == pytest.approx(dice, abs=0.002)
    assert result.score("hd") == pytest.approx(hausdorff, abs=0.15)
    assert result.score("apl") == pytest.approx(3 * 8 * half_width * share_far_off, rel=0.03)
    assert result.scored[0].aligned.grid.spacing[2] == pytest.approx(np.linalg.norm(matrix[:3, 2]))
    assert segsight.evaluate(*paths).score("dice") == pytest.approx(dice, abs=0.01)


@given(mask_pairs(dimensions=(3,)))
@settings(max_examples=40)
def test_on_common_slices_the_cut_is_no_surface(pair):
    """Arrays with equal spacings are cut across their shortest axis."""
    masks, axis = pair[:2], int(np.argmin(pair[0].shape))
    drawn = [np.moveaxis(mask, axis, 0) for mask in masks]
    common = drawn[0].any((1, 2)) & drawn[1].any((1, 2))
    result = segsight.evaluate(*masks, spacing=1, common_slices=1, values="labels")
    if not common.any():
        assert "on no common slice" in result.notes[-1]
        return
    cut = [mask & common[:, None, None] for mask in drawn]
    points = []
    for mask in cut:  # A slice that was cut away, or lies beyond the image, counts as inside.
        padded = np.pad(mask, 1)
        padded[~np.pad(common, 1)] = True
        points.append(np.argwhere(mask & ~ndimage.binary_erosion(padded)[1:-1, 1:-1, 1:-1]))
    gaps = cdist(*points)
    assert result.score("dice") == pytest.approx(2 * (cut[0] & cut[1]).sum() / (cut[0].sum() + cut[1].sum()))
    assert result.score("assd") == pytest.approx(np.concatenate([gaps.min(0), gaps.min(1)]).mean())
    assert result.summary() and result.select().opening()


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_two_tubes_of_unequal_length_differ_by_their_walls_alone(convention):
    reference, prediction = np.zeros((2, 60, 60, 30), bool)
    reference[10:50, 10:50, 5:12], prediction[12:48, 12:48, :] = True, True
    result = segsight.evaluate(reference, prediction, spacing=(1, 1, 3), convention=convention, common_slices=1)
    assert result.score("hd") == pytest.approx(np.hypot(2, 2), abs=0.5)
    if CONVENTIONS[convention].surface.name != "solid" and not CONVENTIONS[convention].target:
        assert min(side.distances.min() for side in result.surfaces().directions) > 1.5
    assert "slice" in segsight.plots.slice_overlay(result).get_suptitle()
