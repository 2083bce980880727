"""What the commands that run a cohort share."""

from argparse import Namespace
from pathlib import Path

from ..cohort import tasks
from ..cohort.cohort import Cohort
from ..cohort.misses import Misses
from ..cohort.pairing import Pairing
from ..cohort.run import run
from ..cohort.store import SUFFIX, Store
from ..cohort.workers import Progress, Resources, Task
from ..errors import InputError
from ..io import files
from ..protocol import Protocol
from ..report import display, export, text
from .output import paragraph, progress_bar, say, say_notes

_MOST_NOTES = 8
_MOST_PROBLEMS = 50


def resources(options: Namespace, progress: Progress) -> Resources:
    return Resources(options.jobs, options.memory, options.scheduler, progress)


def check_options(options: Namespace) -> Misses:
    for path in options.summary:
        export.check_destination(files.as_path(path), (".csv", ".md", ".tex"))
    return Misses.of(options.misses)


def refuse_options(options: Namespace) -> None:
    if options.summary or options.cases:
        raise InputError("--summary and --cases are for folders of cases, and the reference is one case.")


def score_cohort(
    pairing: Pairing, protocol: Protocol, options: Namespace, beside: Path | None, task: Task = tasks.scores
) -> Cohort:
    """The results are kept beside the output, and nowhere if there is none."""
    first = pairing.jobs[0]
    names = [f"{path.parent.name}/{path.name}" for path in first.paths]
    if len(pairing.jobs) > 1:
        say(f"{len(pairing.jobs)} cases are paired. {first.case}, for example, is {', '.join(names)}.")
    say_notes(pairing.notes)
    store = Store(beside and beside.with_suffix(SUFFIX))
    if store.path:
        say(f"Finished cases are kept in {store.name}, which `segsight view` opens.")
    elif len(pairing.jobs) > 100:
        say("With -o FILE, finished cases are kept, and an interrupted run carries on.")
    with progress_bar("Scoring") as progress:
        cohort = run(pairing, protocol, store, resources(options, progress), task)
    say_notes(note for note in cohort.notes if note not in pairing.notes)
    say_notes(cohort.gathered_notes(_MOST_NOTES))
    return cohort


def print_summary(cohort: Cohort, misses: Misses) -> None:
    from ..report.paper import verdicts

    print(text.plain(display.summary_cells(cohort, cohort.summary(misses=misses.rule))), end="\n\n")
    paragraph(f"Mean ± SD. {display.miss_rule(cohort, misses)} {display.definition(cohort)}")
    for verdict in verdicts(cohort, misses):
        print()
        paragraph(verdict)


def finish(cohort: Cohort, options: Namespace) -> int:
    """Write the summaries that were asked for, and list the cases that failed. Returns the exit status."""
    for path in map(files.as_path, options.summary):
        from ..report.paper import summary_file

        export.write_whole(path, summary_file(cohort, Misses.of(options.misses), path.suffix.lower()))
    for problem in cohort.problems[:_MOST_PROBLEMS].itertuples():
        say(f"{problem.case}, {problem.method}: {problem.status}. {problem.reason}")
    if len(cohort.problems):
        say(f"{len(cohort.problems)} of {len(cohort.outcomes)} predictions are missing or could not be scored.")
    return 1 if len(cohort.problems) else 0
