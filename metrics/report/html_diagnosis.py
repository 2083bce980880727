"""The report's sections on why each method fails, and for whom."""

from collections.abc import Iterator

from ..cohort.misses import Misses
from ..cohort.statistics import steps
from ..cohort.statistics.subgroups import subgroup_words
from ..errors import listed
from ..plots import cohorts, shapes
from ..plots import diagnosis as figures
from ..study.cohort import Cohort
from . import diagnosis, summaries
from .html_parts import Part, picture, plot

_MOST_FINDINGS = 10
_MOST_ROWS = 20
_MOST_MAPS = 3
_MOST_MATRICES = 4


def findings(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    found = cohort.findings(key, misses=misses.rule)
    items = [(f"{one.method}: {one.text}", listed(one.cases, 12)) for one in found[:_MOST_FINDINGS].itertuples()]
    yield ("findings", items) if items else ("plain", diagnosis.NO_FINDING)
    more = f"{len(found) - _MOST_FINDINGS:,} more cost less. " if len(found) > _MOST_FINDINGS else ""
    yield "quiet", f"{more}{diagnosis.CLAIMS} {diagnosis.left_out(cohort)}"


def budget(cohort: Cohort, key: str, misses: Misses, by: str | None) -> Iterator[Part]:
    values, methods = cohort.values(key, misses), cohort.study.originals
    table = cohort.error_budget(key, by=by, misses=misses.rule)
    chart = figures.error_budget(cohort, key, methods=methods, by=by, misses=misses.rule)
    yield plot(chart, 260 + 70 * min(len(chart["data"]), 30))
    yield "quiet", diagnosis.NOT_ADDITIVE
    if len(cells := diagnosis.budget_cells(values, table[table["method"].isin(methods)], _MOST_ROWS)):
        yield "table", cells
    confused = set(cohort.confusions()["method"])
    for method in [method for method in methods if method in confused][:_MOST_MATRICES]:
        chart = figures.confusion_matrix(cohort, method)
        yield "title", f"What {method} takes for what"
        yield plot(chart, 200 + 22 * len(chart["data"][0]["z"]))


def maps(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    """Of the most costly errors that recur."""
    recurring, found = cohort.patterns().findings, cohort.findings(key, misses=misses.rule)
    places = set(zip(recurring["method"], recurring["structure"], strict=True))
    costly = dict.fromkeys(zip(found["method"], found["structure"], strict=True))
    for method, structure in [one for one in costly if one in places][:_MOST_MAPS]:
        texts = recurring["text"][(recurring["method"] == method) & (recurring["structure"] == structure)]
        yield "title", f"{method}, {structure}: {'; '.join(texts)}"
        yield picture(shapes.error_map(cohort, structure, method), "The mean error on the mean shape, from six sides")
    if not places:
        yield "plain", "No error recurs at one place more often than chance explains."


def what_if(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    if cohort.protocol.postprocess:
        yield "table", diagnosis.step_cells(cohort.values(key, misses), cohort.step_effects(key, misses=misses.rule))
        yield "quiet", f"The {cohort.values(key, misses).mean_name}. {steps.CAUTION}"


def for_whom(cohort: Cohort, key: str, misses: Misses, by: str | None) -> Iterator[Part]:
    values, worse = cohort.values(key, misses), cohort.subgroups(key, misses=misses.rule)
    worse = worse.drop_duplicates(["method", "attribute", "group"])
    for row in worse[:_MOST_FINDINGS].itertuples():
        yield "plain", f"{row.method}: {subgroup_words(values, row)}"
    if worse.empty and worse.attrs["tried"]:
        yield "plain", f"By {listed(worse.attrs['tried'])}, no group does worse than chance explains."
    if shown := by or next(iter(worse["attribute"]), None):
        yield plot(cohorts.distributions(cohort, key, by=shown, misses=misses.rule))
    if by:
        yield "table", summaries.statistics_cells(cohort, cohort.summary(key, by=by, misses=misses.rule))


def volumes(cohort: Cohort, by: str | None) -> Iterator[Part]:
    if len(cohort.volumes):
        yield plot(figures.bland_altman(cohort, methods=cohort.study.originals, by=by))
        yield "table", diagnosis.agreement_cells(cohort.volume_agreement(by=by), cohort.measure_unit)


def lesions(cohort: Cohort, by: str | None) -> Iterator[Part]:
    """Where most structures are one piece, they are organs and no lesions."""
    found = cohort.diagnose().lesions
    if 2 * found.duplicated(["case", "method", "structure"]).sum() > len(found):
        yield plot(figures.lesion_recall(cohort, methods=cohort.study.originals, by=by))
