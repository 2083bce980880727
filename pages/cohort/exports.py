"""A cohort's exports. Summaries and figures follow the page's choices, and the tables of cases have them all."""

from functools import partial

from segsight.report import export, paper
from segsight.report.documents import report_file

from ..widgets import show
from .for_paper import table_settings
from .scope import Scope

_SUMMARIES = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex", "Excel": ".xlsx"}


def exports(scope: Scope) -> None:
    whole = scope.whole
    report = scope.report
    name = scope.shown.opened.title
    show.download("Report, HTML", f"{name} report.html", partial(report_file, report))
    show.download("Every case, CSV", f"{name} scores.csv", partial(export.scores_csv, whole, scope.misses))
    show.download("Every lesion or object, CSV", f"{name} lesions.csv", partial(export.lesions_csv, whole))
    if whole.study.task.has_pair_metrics:
        _of_pairs(scope)
    if whole.study.raters:
        show.download("Every pair of raters, CSV", f"{name} agreement.csv", partial(export.agreement_csv, whole))
    for label, ending in _SUMMARIES.items():
        content = partial(paper.summary_file, report.cohort, ending, **table_settings(scope))
        show.download(f"Summary, {label}", f"{name} summary{ending}", content)
    show.download("Results and marks, to open again", f"{name}.segsight", whole.to_bytes)


def _of_pairs(scope: Scope) -> None:
    def offer(label: str, name: str, table: str) -> None:
        file = f"{scope.shown.opened.title} {name}.csv"
        show.download(f"{label}, CSV", file, lambda: export.registration_files(scope.whole, scope.misses)[table])

    offer("Every pair", "pairs", "summary.csv")
    if scope.whole.structures:
        offer("Every structure's volumes", "volumes", "volumes.csv")
    if len(scope.whole.landmarks):
        offer("Every landmark", "landmarks", "landmarks.csv")
