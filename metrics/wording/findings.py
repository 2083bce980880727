"""What to fix first, and the errors that recur, in words."""

from functools import singledispatch

from ..case.instances import OBJECTS
from ..cohort.diagnosis.examination import FailureKind
from ..cohort.diagnosis.findings import Bearing, CostlyFailures, Finding, WorseSubgroup
from ..cohort.diagnosis.patterns import FALSE_CLAIMS, RecurringError
from ..cohort.diagnosis.shapes import ErrorMap
from ..cohort.groups import THIRDS
from ..cohort.statistics.significance import LEVEL, p_text
from ..cohort.statistics.subgroups import WorseGroup
from ..cohort.values import ALL, Values
from ..errors import counted, listed
from ..scores.catalog import Better

NO_FINDING = (
    "Nothing stands out: no kind of failure costs a tenth of any structure's error, no error recurs at one place, and"
    " no group of cases does worse than chance explains."
)
NOT_ADDITIVE = "Each kind is corrected alone, so the kinds need not add up. Errors within the tolerance stay."
CLAIMS = (
    "Costs are measured, by correcting the masks. Places and groups are tested: chance alone names a place in at most"
    f" {FALSE_CLAIMS:.0%} of studies, and a group in at most {LEVEL:.0%}."
)
STEP_CAUTION = (
    "Choosing a step by its scores on the test cases flatters the result. Choose it on validation cases, and report it."
)
_SUBJECTS = {
    FailureKind.ISLAND: "Stray islands",
    FailureKind.MISSED: "Missed parts",
    FailureKind.HOLE: "Holes",
    FailureKind.OVER: "Over-segmentation",
    FailureKind.UNDER: "Under-segmentation",
    FailureKind.CONFUSED: "Confusion with other structures",
    FailureKind.OUTRIGHT: "Outright misses",
    FailureKind.NO_FILE: "Missing or unusable files",
}
_SINGULAR = (FailureKind.OVER, FailureKind.UNDER, FailureKind.CONFUSED)
_MOST_NAMED = 3


@singledispatch
def sentences(finding: Finding, values: Values) -> list[str]:
    """Each kind of finding registers its own."""
    raise NotImplementedError(f"{type(finding).__name__} has no wording")


@sentences.register
def _of_failures(finding: CostlyFailures, values: Values) -> list[str]:
    found = [_on_the_mean(finding, values)] if finding.budget.cases else []
    structure = _called(finding.structure, article="The")
    return found + [f"{structure} is {recurrence(error, values.sampling_unit)}." for error in finding.recurring]


@sentences.register
def _of_subgroup(finding: WorseSubgroup, values: Values) -> list[str]:
    return worse_group(finding.group, values)


def _called(structure: str, article: str = "the") -> str:
    """One that has no name goes by its label, and takes no article."""
    if structure == OBJECTS:
        return f"{article} objects' union"
    if not structure.startswith("label "):
        return f"{article} {structure}"
    return structure[0].upper() + structure[1:] if article.istitle() else structure


def _subject(finding: CostlyFailures, *, ends_a_clause: bool = False) -> str:
    if not finding.partner:
        return _SUBJECTS[FailureKind(finding.kind)]
    partner = _called(finding.partner.structure)
    if finding.partner.is_only:
        return f"Confusion with {partner}"
    return f"Confusion, mostly with {partner}" + ("" if ends_a_clause else ",")


def _on_the_mean(finding: CostlyFailures, values: Values) -> str:
    row = finding.budget
    is_singular = finding.kind in _SINGULAR
    among = f"in {row.cases:,} of {counted(row.n, values.sampling_unit)}"
    mean = f"{_called(row.structure)}'s {values.mean_name}"
    if row.structure == ALL:
        mean = f"the {values.mean_name}"

    if finding.bearing is Bearing.LEFT_OUT:
        return f"{_subject(finding)}, {among}, are left out of {mean} by the rule for misses."
    if finding.bearing is Bearing.INVENTED:
        cases = counted(row.cases, values.sampling_unit)
        return f"No reference has {_called(row.structure)}, which is predicted in {cases}."
    if finding.bearing is Bearing.DOES_NOT_WORSEN:
        verb = "does" if is_singular else "do"
        return f"{_subject(finding, ends_a_clause=True)}, {among}, {verb} not make {mean} worse."
    if values.metric.better is Better.HIGHER:
        verb = "lowers" if is_singular else "lower"
        fall = f"from {values.words(row.if_corrected)} to {values.words(row.score)}"
        return f"{_subject(finding)} {verb} {mean} {fall}, {among}."
    verb = "costs" if is_singular else "cost"
    return f"{_subject(finding)} {verb} {values.words(row.cost)} of {mean} of {values.words(row.score)}, {among}."


def side(error: RecurringError) -> str:
    return "over-segmented" if error.too_large else "under-segmented"


def recurrence(error: RecurringError, sampling_unit: str) -> str:
    """It completes "the structure is"."""
    return f"{side(error)} {error.place} in {error.count:,} of {counted(error.n, sampling_unit)}"


def worse_group(group: WorseGroup, values: Values) -> list[str]:
    cases = f"the {group.group} by volume" if group.group in THIRDS else f"{group.attribute} {group.group}"
    median = f"a median {values.name}"
    if group.structure != ALL and len(values.structures) > 1:
        median += f" on {group.structure}"
    inside = f"{values.words(group.median)} in {counted(group.n, values.sampling_unit)}"
    outside = f"{values.words(group.median_rest)} in the other {group.n_rest:,}"
    sentences = [f"It does worse for {cases}: {median} of {inside}, against {outside}."]
    if group.also:
        sentences.append(f"Their {' or '.join(group.also)} would explain that as well.")
    return [*sentences, f"Corrected for all groups that were tried, p = {p_text(group.p)}."]


def whose_shape(errors: ErrorMap) -> str:
    cases = counted(len({case for shape in errors.shapes for case in shape.cases}), "case")
    unlike = [shape for shape in errors.shapes if shape.typical]
    if not unlike:
        return f"The mean shape of {cases}."
    if len(errors.shapes) == 1:
        return f"The shapes of the {cases} are too unlike for a mean. This is the most typical, {unlike[0].typical}."
    named = listed((f"{shape.structure} ({shape.typical})" for shape in unlike), _MOST_NAMED)
    return f"Mean shapes of {cases}. Too unlike for a mean, and shown by their most typical case: {named}."
