"""Why each method fails, and for whom."""

from collections.abc import Iterator

from ...cohort.diagnosis.patterns import RecurringError
from ...cohort.statistics.subgroups import WorseGroup
from ...cohort.values import Values
from ...errors import listed
from ...library import comparing, diagnosing
from ...wording import findings as wording
from ...wording import notes
from .. import diagnosis, summaries
from ..choices import Report
from ..parts import Block, Cells, Drawing, Item, Numbered, Part, Text, quiet

_MOST_FINDINGS = 10
_MOST_ROWS = 12
_MOST_MAPS = 3


def _diagnosed(report: Report) -> Values | None:
    """The values to weigh failures by, if any case can be examined. The `findings` say why none can."""
    cohort = report.cohort
    if not (report.weighed and cohort.study.is_diagnosable):
        return None
    if len(diagnosing.diagnose(cohort).cases) == len(cohort.cases):
        return None
    return report.weighed


def findings(report: Report) -> Iterator[Part]:
    values = report.weighed
    if not (values and report.cohort.study.task.is_diagnosed and report.cohort.study.has_files):
        return
    found = diagnosing.findings(report.cohort, values)
    yield Text(notes.left_out(diagnosing.diagnose(report.cohort)))
    items = [
        Item(f"{one.method}: {' '.join(wording.sentences(one, values))}", one.cases) for one in found[:_MOST_FINDINGS]
    ]
    yield Numbered(items) if items else Text(wording.NO_FINDING)
    more = f"{len(found) - len(items):,} more cost less. " if len(found) > len(items) else ""
    yield quiet(more + wording.CLAIMS)


def budget(report: Report) -> Iterator[Part]:
    if not (values := _diagnosed(report)):
        return
    cohort = report.cohort
    table = diagnosing.error_budget(cohort, values, report.by)
    costs = diagnosis.budget_cells(values, table[table["method"].isin(cohort.study.originals)], _MOST_ROWS)
    yield Drawing("error_budget", cohort, values, report.by)
    yield Cells(costs, f"The largest costs to the {values.mean_name}. {wording.NOT_ADDITIVE}")
    yield Cells(diagnosis.confusion_cells(cohort, _MOST_ROWS), "Structures that are taken for others:")
    yield Drawing("confusion_matrices", cohort)
    kinds = diagnosing.diagnosis(cohort).kinds(cohort.study.methods)
    yield Cells(kinds.reset_index(names="Method"), "Failure regions of each kind:")


def steps(report: Report) -> Iterator[Part]:
    if values := report.weighed:
        cells = diagnosis.step_cells(values, comparing.step_effects(report.cohort, values))
        yield Cells(cells, f"What each step does to the {values.mean_name}. {wording.STEP_CAUTION}")


def places(report: Report) -> Iterator[Part]:
    """Of the costliest errors that recur."""
    if not (values := _diagnosed(report)):
        return
    cohort = report.cohort
    recurring: dict[tuple[str, str], list[RecurringError]] = {}
    for error in diagnosing.recurring(cohort):
        recurring.setdefault((error.method, error.structure), []).append(error)
    if not recurring:
        yield Text("No error recurs at one place more often than chance explains.")
    costly = dict.fromkeys((one.method, one.structure) for one in diagnosing.findings(cohort, values))
    for method, structure in [key for key in costly if key in recurring][:_MOST_MAPS]:
        words = "; ".join(wording.recurrence(error, cohort.sampling_unit) for error in recurring[method, structure])
        yield Block(f"{method}, {structure}: {words}", [Drawing("error_map", cohort, structure, method)])


def groups(report: Report) -> Iterator[Part]:
    if not (values := report.weighed):
        return
    cohort = report.cohort
    key = values.metric.key
    found = comparing.worse_groups(cohort, values)
    costliest: dict[tuple[str, str, str], WorseGroup] = {}  # Each group once, for the structure in which it costs most.
    for group in found.worse:
        costliest.setdefault((group.method, group.attribute, group.group), group)
    for group in list(costliest.values())[:_MOST_FINDINGS]:
        yield Text(f"{group.method}: {' '.join(wording.worse_group(group, values))}")
    if found.tried and not found.worse:
        yield Text(f"By {listed(found.tried)}, no group does worse than chance explains.")
    if report.by or found.worse:
        yield Drawing("distributions", cohort, key, report.misses.rule, report.by or found.worse[0].attribute)
    if report.by:
        yield Cells(summaries.statistics_cells(cohort, cohort.summary(key, by=report.by, misses=report.misses.rule)))


def volumes(report: Report) -> Iterator[Part]:
    cohort = report.cohort
    if report.weighed and cohort.study.is_diagnosable and len(cohort.volumes):
        yield Drawing("bland_altman", cohort, report.by)
        yield Cells(diagnosis.agreement_cells(cohort.volume_agreement(by=report.by), cohort.measure_unit))


def lesions(report: Report) -> Iterator[Part]:
    if _diagnosed(report) and diagnosing.diagnosis(report.cohort).has_lesions:
        yield Drawing("lesion_recall", report.cohort, report.by)
