"""Printing why a cohort's methods fail."""

from ..cohort.misses import Misses
from ..cohort.statistics import steps
from ..errors import listed
from ..report import diagnosis
from ..study.cohort import Cohort
from .output import paragraph, say_notes, table

_MOST_FINDINGS = 10
_MOST_ROWS = 12


def print_findings(cohort: Cohort, misses: Misses, by: str | None) -> None:
    if not (key := cohort.diagnosed_metric):
        return say_notes(["None of these metrics is better or worse for a failure, so there are no findings."])
    values, found = cohort.values(key, misses), cohort.findings(key, misses=misses.rule)
    say_notes(filter(None, [diagnosis.left_out(cohort)]))
    print("\nWhat to fix first\n")
    for number, finding in enumerate(found[:_MOST_FINDINGS].itertuples(), 1):
        paragraph(f"{number}. {finding.method}: {finding.text} See {listed(finding.cases, 4)}.")
    if more := len(found[_MOST_FINDINGS:]):
        print(f"... and {more:,} more, which cost less.")
    if found.empty:
        paragraph(diagnosis.NO_FINDING)
    print()
    paragraph(diagnosis.CLAIMS)
    budget = cohort.error_budget(key, by=by, misses=misses.rule)
    cells = diagnosis.budget_cells(values, budget[budget["method"].isin(cohort.study.originals)], _MOST_ROWS)
    table(f"The largest costs to the {values.mean_name}. {diagnosis.NOT_ADDITIVE}", cells)
    table("Structures that are taken for others:", diagnosis.confusion_cells(cohort, _MOST_ROWS))
    return table("Failure regions of each kind:", cohort.patterns().kinds.reset_index(names="Method"))


def print_steps(cohort: Cohort, misses: Misses) -> None:
    if cohort.protocol.postprocess and (key := cohort.diagnosed_metric):
        values = cohort.values(key, misses)
        cells = diagnosis.step_cells(values, cohort.step_effects(key, misses=misses.rule))
        table(f"What each step does to the {values.mean_name}. {steps.CAUTION}", cells)
