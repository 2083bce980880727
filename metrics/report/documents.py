"""A whole report: the sections that its task names, in a file of any of the layouts."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module

from ..errors import InputError, counted, listed, worded
from ..scores.catalog import find_metric
from ..scores.comparison import Status
from ..study.running.loading import labels_of
from .choices import Report
from .parts import Document, Part, Section, Text, has_content, quiet
from .sections import case, diagnosis, pairs, raters, record, scores

_LAYOUTS = {".html": "html", ".md": "markdown", ".tex": "latex"}
ENDINGS = tuple(_LAYOUTS)
_EACH_METRIC = "metrics"  # In a task's list, the place of a section for each.
_MOST_STRUCTURES = 8  # Of one case, with their pictures.

SECTIONS: dict[str, tuple[str, Callable[[Report], Iterable[Part]]]] = {
    "advice": ("Check how the files were read", pairs.advice),
    "pairs": ("Every pair", pairs.every_pair),
    "raters": ("Agreement with the raters", raters.agreement),
    "findings": ("What to fix first", diagnosis.findings),
    "leaderboard": ("Leaderboard", scores.leaderboard),
    "summary": ("Summary", scores.summary),
    "problems": ("Files that are missing or could not be scored", record.problems),
    "landmarks": ("Landmarks", pairs.landmarks),
    "common space": ("On the fixed image", pairs.common_space),
    "budget": ("Error budget", diagnosis.budget),
    "steps": ("What if it were post-processed", diagnosis.steps),
    "places": ("Where on the organ", diagnosis.places),
    "groups": ("For whom", diagnosis.groups),
    "volumes": ("Volumes", diagnosis.volumes),
    "lesions": ("Lesions by size", diagnosis.lesions),
    "cases": ("Case by case", scores.case_by_case),
    "worst": ("The worst cases", record.worst_cases),
    "reviews": ("Review", record.reviews),
    "notes": ("Notes on the input", record.notes),
    "method": ("Methods", record.method),
}


def report_file(report: Report, ending: str = ".html") -> bytes:
    """Only HTML has the pictures. It is one page that opens offline."""
    layout = import_module(f".layouts.{_LAYOUTS[ending]}", __package__)
    return layout.lay_out(document(report)).encode(errors="replace")


def document(report: Report) -> Document:
    cohort = report.cohort
    is_one_case = len(cohort.cases) == 1 and cohort.study.task.is_diagnosed and cohort.study.has_files
    if is_one_case and cohort.has_scores and not cohort.answered_run.changed_cases():
        return _of_one_case(report)
    title = f"{listed(cohort.ranked_methods)} on {counted(len(cohort.cases), 'case')}"
    return Document(title, [section for section in _sections(report) if section.parts])


def _sections(report: Report) -> Iterator[Section]:
    study = report.cohort.study
    for name in study.task.sections:
        if name == _EACH_METRIC:
            for key in report.keys:
                yield _section(report.cohort.heading(find_metric(key)), scores.one_metric(report, key))
        elif name != "findings" or study.is_diagnosable:
            heading, write = SECTIONS[name]
            yield _section(heading, write(report))


def _section(heading: str, parts: Iterable[Part]) -> Section:
    """One that cannot be made says why, and costs the report no other."""
    made: list[Part] = []
    try:
        made.extend(filter(has_content, parts))
    except InputError as error:
        made.append(Text(worded(error.message)))
    return Section(heading, made)


def _of_one_case(report: Report) -> Document:
    cohort = report.cohort.by_run
    (name,) = cohort.cases
    unusable = {method: record.error for (_, method), record in cohort.outcomes.items() if record.error}
    result = labels_of(cohort.open_case(name, [method for method in cohort.methods if method not in unusable]))
    drawn = [scored for scored in result.scored if scored.comparison.status is not Status.ABSENT]
    problems = [Text(f"{method} could not be scored. {worded(error)}") for method, error in unusable.items()]
    failures = case.failures(result, drawn, with_method=len(cohort.methods) > 1, most=_MOST_STRUCTURES)
    sections = [
        _section("Scores", [*problems, *case.overviews(result), *case.scores(result)]),
        _section("Agreement with each rater", case.agreement(result)),
        _section("Where it fails", failures),
        _section("Review", record.reviews(report)),
        _section("Notes on the input", [quiet(worded(note)) for note in (*cohort.notes, *result.notes)]),
        _section("Methods", [record.protocol(report)]),
    ]
    title = name if cohort.methods == [name] else f"{name}, by {listed(cohort.methods)}"
    return Document(title, [section for section in sections if section.parts])
