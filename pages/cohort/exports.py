"""A cohort's exports. Summaries and figures follow the page's choices, and the tables of cases have them all."""

from functools import partial

from segsight.report import export, html, paper
from segsight.study.tasks import REGISTRATION

from ..widgets import show
from .for_paper import table_settings
from .scope import Scope


def exports(scope: Scope) -> None:
    whole, cohort, misses, name = scope.whole, scope.cohort, scope.misses, scope.shown.opened.title
    show.download("Report, HTML", f"{name} report.html", partial(html.report, cohort, misses, scope.by))
    show.download("Every case, CSV", f"{name} scores.csv", partial(export.scores_csv, whole, misses))
    show.download("Every lesion or object, CSV", f"{name} lesions.csv", partial(export.lesions_csv, whole))
    if cohort.study.task is REGISTRATION:
        tables = {"summary.csv": "Every pair"}
        tables |= {"volumes.csv": "Every structure's volumes"} if whole.structures else {}
        tables |= {"landmarks.csv": "Every landmark"} if len(whole.landmarks) else {}
        for table, label in tables.items():
            content = partial(lambda table: export.registration_files(whole, misses)[table], table)
            show.download(f"{label}, CSV", f"{name} {table.replace('summary', 'pairs')}", content)
    if cohort.study.raters:
        show.download(
            "Every pair of raters, CSV",
            f"{name} agreement.csv",
            lambda: export.csv_bytes(export.with_protocol(whole.agreement(), whole)),
        )
    for label, ending in (("CSV", ".csv"), ("Markdown", ".md"), ("LaTeX", ".tex"), ("Excel", ".xlsx")):
        content = partial(paper.summary_file, cohort, ending, **table_settings(scope))
        show.download(f"Summary, {label}", f"{name} summary{ending}", content)
    show.download("Results and marks, to open again", f"{name}.segsight", whole.to_bytes)
