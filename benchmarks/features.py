"""Each feature from its files to its answer, with nothing saved, through the library, the command and the dashboard."""

import io
import shutil
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas

import segsight
from segsight.report.choices import Report
from segsight.report.documents import report_file

from . import cases, structure_sets
from .browser import Tab, chromium, free_port, running
from .commands import SEGSIGHT, call
from .timing import duration, heading, row, seconds

CASES = 12
_RUNS = Path(__file__).parents[1] / "tests/tool_outputs"


class Feature(NamedTuple):
    """``inputs`` go to both the command and the dashboard, which ends at an ``address`` or by ``downloading``."""

    name: str
    library: Callable[[], object]
    inputs: str
    command: str = "score"
    address: str = "cohort?ask=better"
    downloading: str = ""


def _write(folder: Path) -> None:
    rng, pair = np.random.default_rng(0), cases.blobs((192, 160, 96), (1.5, 1.5, 2), 8)
    for number in range(CASES):
        cases.save(folder / f"truth/c{number}.nii.gz", pair.reference, pair.spacing)
        cases.save(folder / f"scans/c{number}.nii.gz", cases.ct_of(pair.reference), pair.spacing)
        for name in ("a", "b", "r1", "r2"):
            moved = np.roll(pair.prediction, rng.integers(-3, 4, 3), (0, 1, 2))
            cases.save(folder / f"{name}/c{number}.nii.gz", moved, pair.spacing)
        for tool in ("ants", "elastix"):
            shutil.copytree(_RUNS / tool, folder / tool / f"c{number}")
        for kind in ("moving", "moving_labels"):
            (folder / kind).mkdir(exist_ok=True)
            shutil.copy(_RUNS / f"{kind}.nii.gz", folder / kind / f"c{number}.nii.gz")
    for kind in ("fixed", "fixed_labels"):
        shutil.copy(_RUNS / f"{kind}.nii.gz", folder)
    for name, labels in (("truth", pair.reference), ("a", pair.prediction)):
        cases.save(folder / f"{name}4d.nii.gz", np.stack([labels] * CASES, axis=-1), pair.spacing)
    sites = {"case": [f"c{number}" for number in range(CASES)], "site": list("AB") * (CASES // 2)}
    pandas.DataFrame(sites).to_csv(folder / "cases.csv", index=False)


def _features(folder: Path) -> list[Feature]:
    manual, automatic, _ = structure_sets.save_pair(folder)
    cohort = partial(segsight.evaluate_cohort, "truth", ["a", "b"], image="scans")
    one = partial(segsight.evaluate, "truth/c0.nii.gz", "a/c0.nii.gz")
    given: dict[str, Any] = {"fixed": "fixed.nii.gz", "fixed_labels": "fixed_labels.nii.gz"}
    given |= {"moving": "moving", "moving_labels": "moving_labels"}
    pairs: Any = partial(segsight.evaluate_registration, transform={"ants": "ants", "elastix": "elastix"}, **given)
    registered = " ".join(f"--{role.replace('_', '-')} {path}" for role, path in given.items())
    registered += " --transform ants elastix"
    folders, case, patterns = "truth a b --image scans", "truth/c0.nii.gz a/c0.nii.gz", "{case}.nii.gz"
    return [
        Feature("A case's overview and failures", lambda: one().overview(), case, "score --failures", ""),
        Feature(
            "Its files for Slicer",
            lambda: segsight.export_errors(one(), "x"),
            case,
            "score --export y",
            "",
            "Whole error map",
        ),
        Feature("Objects", lambda: one(instances=True).table, f"{case} --instances", address=""),
        Feature(
            "Two RTSTRUCTs", lambda: segsight.evaluate(manual, automatic).table, f"{manual} {automatic}", address=""
        ),
        Feature(
            "Patterns",
            lambda: segsight.evaluate_cohort(f"truth/{patterns}", f"a/{patterns}").table,
            f"truth/{patterns} a/{patterns}",
        ),
        Feature(
            "Time points",
            lambda: segsight.evaluate_cohort("truth4d.nii.gz", "a4d.nii.gz", frames="all").table,
            "truth4d.nii.gz a4d.nii.gz --frames all",
        ),
        Feature("Findings and the budget", lambda: cohort().findings(), folders, "score --failures", "cohort?ask=why"),
        Feature(
            "Post-processing",
            lambda: cohort(postprocess="largest-component").step_effects(),
            f"{folders} --postprocess largest-component",
        ),
        Feature(
            "Subgroups",
            lambda: cohort(metadata="cases.csv").subgroups(),
            f"{folders} --metadata cases.csv",
            "score --by site",
            "cohort?ask=whom",
        ),
        Feature(
            "Raters and STAPLE",
            lambda: cohort(raters=["r1", "r2"], consensus="staple").against_raters("hd95"),
            f"{folders} --raters r1 r2 --consensus staple",
            address="cohort?ask=humans",
        ),
        Feature(
            "The leaderboard and the table",
            lambda: segsight.save_table(cohort(), "t.xlsx"),
            folders,
            "score --rank-by dice,hd95 --summary u.xlsx",
            "cohort?ask=paper",
            "Summary, Excel",
        ),
        Feature(
            "The qualitative figure",
            lambda: segsight.plots.qualitative(cohort()).savefig("f.pdf"),
            folders,
            "score --figure g.pdf",
            "cohort?ask=paper",
            "Figure, PDF",
        ),
        Feature(
            "The report, with maps and viewers",
            lambda: report_file(Report(cohort())),
            folders,
            "report -o r.html",
            downloading="Report, HTML",
        ),
        Feature("ANTs and elastix runs", lambda: pairs().worst_pairs(), registered, "registration", "cohort"),
    ]


def _on_the_page(browser: Any, feature: Feature) -> float:
    """From a server that has started, and has shown a lesson, so that its imports are done."""
    verb = ["registration", "--view"] if feature.command == "registration" else ["view"]
    with running([*SEGSIGHT, *verb, *feature.inputs.split(), "--no-browser", "--port", free_port()]) as server:
        tab = Tab(browser, f"{server.url}/learn")
        tab.page.set_default_timeout(300_000)

        def work() -> None:
            tab.go(feature.address)
            if feature.downloading:
                if not tab.page.get_by_text(feature.downloading).count():
                    tab.click("Export", exact=False)
                with tab.page.expect_download() as download:
                    tab.page.get_by_text(feature.downloading).first.click()
                download.value.path()

        took = seconds(work)
        tab.close()
    return took


def run(folder: Path) -> None:
    _write(folder)
    heading("Each feature, from its files", "Feature", "Library", "Command, start-up included", "Dashboard")
    with chdir(folder), chromium() as browser:
        for feature in _features(folder):
            library = min(seconds(feature.library) for _ in range(2))
            verb, *flags = feature.command.split()
            command = seconds(partial(call, *SEGSIGHT, verb, *feature.inputs.split(), *flags))
            row(feature.name, *map(duration, (library, command, _on_the_page(browser, feature))))
        pair = cases.abdomen()
        result = segsight.evaluate(pair.reference, pair.prediction, image=cases.ct_of(pair.reference))
        row("show() of a CT-sized case", duration(seconds(lambda: result.show().page)), "", "")
        with redirect_stdout(io.StringIO()):
            opening = seconds(lambda: segsight.view(result, browser=False).stop())
        row("view() of its arrays, started and stopped", duration(opening), "", "")
