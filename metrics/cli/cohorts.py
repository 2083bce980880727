"""What the commands that run a cohort share."""

from argparse import Namespace
from pathlib import Path

from ..case.scoring import chosen_metrics
from ..cohort.groups import THICKNESS, VOLUME, find_attribute
from ..cohort.misses import Misses
from ..cohort.statistics.leaderboard import RankBy
from ..errors import InputError, counted, listed
from ..io import files, writing
from ..io.tables.names import find_dataset
from ..library import diagnosing, rating
from ..library.cohort import Cohort
from ..library.contest import Contest
from ..options import OPTIONS, parse_options, parsing
from ..report import summaries
from ..report.choices import Report
from ..report.paper import summary_file
from ..report.sections import raters, scores
from ..scores.catalog import find_metric
from ..study.running.analyses import SCORES, SCORES_AND_DIAGNOSIS
from ..study.running.runner import score_and_save
from ..study.running.workers import Progress, Resources
from ..study.sampling import check_unit
from ..study.storage.store import SUFFIX, Store
from ..study.study import Study
from .flags import given_options
from .output import progress_bar, say, say_notes, say_questions, show

_MOST_NOTES = 8
_MOST_PROBLEMS = 50
_WORTH_KEEPING = 100  # Cases.


def resources(options: Namespace, progress: Progress) -> Resources:
    known = [OPTIONS[name] for name in ("jobs", "memory", "scheduler")]
    return Resources(**parse_options(given_options(options, known), known), progress=progress)


def check_options(options: Namespace) -> Misses:
    for path in options.summary:
        writing.check_destination(files.as_path(path), (".csv", ".md", ".tex", ".xlsx"))
    if options.figure:
        writing.check_destination(files.as_path(options.figure), (".pdf", ".svg", ".png"))
    if (options.across or options.median) and not options.summary:
        raise InputError(
            "--across and --median say how the table is laid out, but none is written.", "Add --summary FILE."
        )
    return Misses.of(options.misses)


def check_outputs(options: Namespace, study: Study, *outputs: Path | None) -> None:
    """The summaries and these, against each other and against every file that is read."""
    tables = [
        getattr(options, name, None) for name in ("names", "aliases", "cases", "metadata", "manifest", "reference")
    ]
    inputs = [files.as_path(path) for path in tables if path and files.as_path(path).is_file()]
    for source in study.sources.paths or study.cases[0].paths:
        inputs += filter(None, [find_dataset(files.place_of(source))])
    inputs += [path for case in study.cases for path in case.paths]
    writing.check_apart(
        [*filter(None, outputs), *map(files.as_path, filter(None, [*options.summary, options.figure]))], inputs
    )


def refuse_options(options: Namespace) -> None:
    given = {"--summary": options.summary, "--cases": options.cases, "--scheduler": options.scheduler}
    given |= {"--by": options.by, "--where": options.where, "--per": options.per}
    given |= {"--figure": options.figure, "--rank-by": options.rank_by, "--scheme": options.scheme}
    given |= {"--baseline": options.baseline, "--margin": options.margin}
    given["--misses"] = options.misses != "diagonal"
    if names := [name for name, value in given.items() if value]:
        raise InputError(f"{' and '.join(names)} can only be given for folders of cases, and this is one case.")


def score_cohort(study: Study, options: Namespace, beside: Path | None, *, diagnose: bool = False) -> Cohort:
    """The results are kept beside the output, and nowhere if there is none. ``diagnose`` saves a second reading."""
    _check_choices(study, options)
    _announce(study)
    store = Store(beside and beside.with_suffix(SUFFIX))
    if store.path:
        say(f"Finished cases are kept in {store.name}, which `segsight view` opens.")
    elif len(study.cases) > _WORTH_KEEPING:
        say("With -o FILE, finished cases are kept, and an interrupted run carries on.")
    earlier = store.saved().run
    analysis = SCORES_AND_DIAGNOSIS if diagnose else SCORES
    with progress_bar("Scoring") as progress:
        scored = score_and_save(study, store, resources(options, progress), analysis, overwrite=bool(options.overwrite))
    if earlier and (gone := [method for method in earlier.study.methods if method not in study.methods]):
        say(f"{store.name} now has {listed(study.methods)}, and no method called {listed(gone)} any more.")
    cohort = Cohort(*scored, store)
    _say_what_scoring_found(cohort, study)
    return cohort


def _check_choices(study: Study, options: Namespace) -> None:
    """Those that only the summaries use, so that a slip in one costs no run."""
    known = [*dict.fromkeys(name for case in study.cases for name in case.attributes), THICKNESS, VOLUME]
    for name in filter(None, [options.by, *_wanted(options)]):
        find_attribute(name, known)
    check_unit(study, options.per or "")
    Contest().changed(study, options.baseline, options.margin)
    scored = {metric.key for metric in chosen_metrics(study.protocol)}
    for key in _ranked_by(options):
        if key not in scored and not find_metric(key).is_of_pair:
            raise InputError(f"{key} is not scored, so nothing can be ranked by it.", "Add it.", [{"metrics": None}])


def _announce(study: Study) -> None:
    """How its files were paired, before the wait."""
    if len(study.cases) > 1:
        first = study.cases[0]
        names = [f"{path.parent.name}/{path.name}" for path in dict.fromkeys(first.paths)]
        say(f"{len(study.cases)} cases are paired. {first.name}, for example, is {', '.join(names)}.")
    say_questions(study.open_questions)
    say_notes(note for note in study.notes if note not in study.open_questions)
    if not study.unused:
        return
    if study.task.command == "score":  # `segsight pairs` takes the same arguments.
        say(f"{counted(len(study.unused), 'other file')} in the folders: `segsight pairs` says why each is not used.")
    else:
        each = (f"{path.name} ({reason})" for path, reason in study.unused.items())
        say(f"{counted(len(study.unused), 'file')} in the folders went unused: {listed(each, 6)}.")


def _say_what_scoring_found(cohort: Cohort, announced: Study) -> None:
    questions = cohort.study.open_questions
    say_notes(note for note in cohort.notes if note not in (*announced.notes, *questions, *cohort.unit_notes))
    say_notes(cohort.gathered_notes(_MOST_NOTES))
    say_questions(question for question in questions if question not in announced.open_questions)


def _ranked_by(options: Namespace) -> list[str]:
    return parsing.items((options.rank_by or "").lower())


def _wanted(options: Namespace) -> dict[str, str]:
    if unequal := [words for words in options.where if "=" not in words]:
        raise InputError(f"--where {unequal[0]} has no equals sign.", "Write it like site=A,B.")
    return {name.strip(): values for name, values in (words.split("=", 1) for words in options.where)}


def as_chosen(cohort: Cohort, options: Namespace) -> Report:
    """With the cases that summaries count, their unit, their groups and the ranking."""
    if cohort.study.raters and cohort.has_scores:
        with progress_bar("Comparing the raters") as progress:
            rating.rate(cohort, resources(options, progress))
    if options.per:
        cohort = cohort.per(options.per)
    cohort = cohort.where({name: parsing.items(values) for name, values in _wanted(options).items()})
    cohort = cohort.compared(options.baseline, margin=options.margin)
    say_notes(cohort.unit_notes)
    cohort.grouping(options.by)  # It refuses an attribute that the cases lack.
    misses = Misses.of(options.misses)
    rank_by = RankBy(metrics=tuple(_ranked_by(options)), scheme=options.scheme, misses=misses)
    return Report(cohort.ranked(rank_by), misses, options.by)


def diagnose(cohort: Cohort, options: Namespace) -> None:
    with progress_bar("Finding failures", tells_done=False) as progress:
        diagnosing.diagnose(cohort, resources(options, progress))


def print_summary(report: Report) -> None:
    show(scores.summary(report), is_first=True)
    for section in (scores.verdicts, scores.leaderboard, raters.agreement):
        show(section(report))


def finish(report: Report, options: Namespace) -> int:
    """Write the summaries and the figure, and list the cases that failed. Returns the exit status."""
    cohort = report.cohort
    for path in map(files.as_path, options.summary):
        settings = {name: getattr(options, name) for name in ("by", "misses", "across", "median")}
        writing.write_whole(path, summary_file(cohort, path.suffix.lower(), **settings))
    if options.figure:
        from ..plots import qualitative
        from ..plots.slices import to_bytes

        path = files.as_path(options.figure)
        writing.write_whole(path, to_bytes(qualitative(cohort, misses=options.misses), path.suffix.lower()[1:], 400))
    for line in summaries.problem_lines(cohort)[:_MOST_PROBLEMS]:
        say(line)
    has_failures = len(cohort.problems) > 0 or bool(cohort.questions)
    if has_failures:
        say(summaries.failure_counts(cohort))
    return 1 if has_failures or rating.unusable_raters(cohort) else 0
