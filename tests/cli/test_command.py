import io
import json
import subprocess
import sys

import pandas
import pytest
from phantoms import affine, organs, save

import segsight
from segsight.scores.catalog import CATALOG


@pytest.fixture
def pair(tmp_path):
    return save(tmp_path / "truth.nii.gz", organs()), save(tmp_path / "unet.nii.gz", organs(shift=1))


def test_the_terminal_table_has_units_the_tolerance_and_the_definition(command, pair):
    status, out, err = command("score", *pair, "--tolerance", "1.5", "--failures")
    result = segsight.evaluate(*pair, tolerance=1.5)
    assert (status, err) == (0, "")
    assert all(
        words in out for words in ("HD95 (mm)", "NSD at 1.5 mm", "Convention monai", f"{result.score('dice', 2):.3f}")
    )
    assert result.summary(1) in " ".join(out.split())


def test_csv_and_json_hold_the_library_s_numbers_and_the_protocol(command, pair, tmp_path):
    options = ["--convention", "medpy", "--metrics", "dice,hd90", "--labels", "2,7"]
    expected = segsight.evaluate(pair[0], {"mine": pair[1]}, convention="medpy", metrics="dice,hd90", labels=[2, 7])
    for ending in ("csv", "json"):
        assert command("score", pair[0], f"mine={pair[1]}", *options, "-o", tmp_path / f"out.{ending}") == (0, "", "")
    table = pandas.read_csv(tmp_path / "out.csv")
    pandas.testing.assert_frame_equal(
        table[expected.table.columns].drop(columns="name"), expected.table.drop(columns="name")
    )
    document = json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    assert [row["hd90"] for row in document["scores"]] == [expected.score("hd90", 2), None]
    assert (document["protocol"].pop("format"), document["protocol"].pop("segsight")) == (2, segsight.__version__)
    assert segsight.Protocol(**document["protocol"]) == expected.protocol
    assert json.loads(table["protocol"][0])["tolerance"] == 2


def test_awkward_paths_and_names_stay_text(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    save(tmp_path / "病例 *1*/=cmd().nii.gz", organs())
    (tmp_path / "names.csv").write_text("1,@SUM(A1)\n2,\x1b[2J肝\n", "utf-8")
    arguments = ["score", "~/病例 *1*/=cmd().nii.gz", "~/病例 *1*/=cmd().nii.gz", "--names", "~/names.csv"]
    table = pandas.read_csv(io.StringIO(command(*arguments, "-o", "-")[1]))
    assert table.loc[0, ["case", "name", "dice"]].tolist() == ["'=cmd()", "'@SUM(A1)", 1]
    out = command(*arguments)[1]
    assert ("肝" in out, "\x1b" in out) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--metrics", "dise"], "Did you mean dice"),
        (["--tolerance", "wide"], "not a valid tolerance"),
        (["--region", "core"], "no equals sign"),
        (["-o", "out.xlsx"], "does not end in .csv"),
        (["-o", "no/folder/out.csv"], "cannot be written"),
        (["missing.nii"], "does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(command, pair, arguments, words):
    status, out, err = command("score", *pair, *arguments)
    assert (status, out, words in err) == (2, "", True)


def test_a_mismatch_shows_both_grids_and_its_option_works(command, pair, tmp_path):
    moved = save(tmp_path / "moved.nii.gz", organs(), affine(origin=(-29.7, 12, 70)))
    status, _, err = command("score", pair[0], moved)
    assert (status, err.count("20×24×12"), "--resample" in err) == (2, 2, True)
    status, out, err = command("score", pair[0], moved, "--resample")
    assert (status, "1.000" in out, "resampled" in err) == (0, True, True)


def test_explain_reads_the_catalog(command):
    listing = command("explain")[1]
    for key, metric in CATALOG.items():
        assert metric.meaning in listing
        assert metric.formula in command("explain", key)[1]
    assert "pooled" in command("explain", "medpy")[1]
    assert command("explain", "nonsense")[0] == 2


def test_help_loads_no_engine():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "segsight", "score", "--help"], capture_output=True, text=True
    )
    assert (run.returncode, "--tolerance" in run.stdout, "numpy" in run.stderr) == (0, True, False)


def test_only_the_first_run_says_that_it_compiles(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = "import numpy; from segsight.kernels import runs; runs.size(numpy.arange(4))"
    said = [
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
        for _ in range(2)
    ]
    assert ["compiling" in text for text in said] == [True, False]


def test_compiled_kernels_are_kept_in_the_user_s_cache_and_not_in_the_package(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    script = (
        "import numba, platformdirs; from segsight.kernels import runs;"
        " print(runs.size.stats.cache_path.startswith(str(platformdirs.user_cache_path('segsight', False))),"
        " repr(numba.config.CACHE_DIR))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "True ''\n"
