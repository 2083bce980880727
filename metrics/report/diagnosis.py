"""A cohort's diagnosis as formatted cells, which the terminal, the pages and the report lay out."""

import math
from collections.abc import Iterable

import pandas

from ..cohort.diagnosis.examination import FailureKind
from ..cohort.statistics.steps import StepEffect
from ..cohort.values import ALL, Values
from ..library.cohort import Cohort

STEP_NUMBERS = ("Before", "After", "Better : worse")


def group_cells(table: pandas.DataFrame) -> dict[str, pandas.Series]:
    """The column of groups, if the table was split by an attribute."""
    return {"Group": table[table.attrs["by"]]} if "by" in table.attrs else {}


def _whose(table: pandas.DataFrame) -> dict[str, pandas.Series]:
    return {"Method": table["method"], "Structure": table["structure"], **group_cells(table)}


def budget_cells(values: Values, budget: pandas.DataFrame, most: int) -> pandas.DataFrame:
    """The most costly rows of single structures."""
    rows = budget[(budget["cases"] > 0) & (budget["structure"] != ALL) & (budget["kind"] != FailureKind.NO_FILE)]
    rows = rows.sort_values("cost", ascending=False, kind="stable")[:most]
    numbers = {"Mean": "score", "If corrected": "if_corrected", "Cost": "cost"}
    return pandas.DataFrame(
        _whose(rows)
        | {"Kind": rows["kind"], "Cases": rows["cases"].astype(str)}
        | {heading: rows[column].map(values.words) for heading, column in numbers.items()}
    )


def confusion_cells(cohort: Cohort, most: int) -> pandas.DataFrame:
    rows = cohort.confusions()
    rows = rows[rows["method"].isin(cohort.study.originals)].sort_values("share", ascending=False)[:most]
    shares = rows["share"].map(lambda share: f"{share:.1%}" if share >= 0.001 else "under 0.1%")
    return pandas.DataFrame(
        _whose(rows) | {"Taken for": rows["taken_for"], "Cases": rows["cases"].astype(str), "Share of it": shares}
    )


def step_cells(values: Values, effects: Iterable[StepEffect]) -> pandas.DataFrame:
    rows = [(one.method, one.step, one.structure, one.effect.value, *step_numbers(values, one)) for one in effects]
    return pandas.DataFrame(rows, columns=["Method", "Step", "Structure", "Effect", *STEP_NUMBERS])


def step_numbers(values: Values, effect: StepEffect) -> list[str]:
    return [values.words(effect.before), values.words(effect.after), f"{effect.better} : {effect.worse}"]


def _significant(value: float, sign: str = "") -> str:
    if math.isnan(value):
        return "–"
    decimals = max(2 - math.floor(math.log10(abs(value))), 0) if abs(value) > 1e-9 else 0
    return f"{value:{sign},.{decimals}f}".replace("-", "−")


def agreement_cells(table: pandas.DataFrame, unit: str) -> pandas.DataFrame:
    def reliability(row: tuple[float, float, float]) -> str:
        return "–" if math.isnan(sum(row)) else "{:.3f} [{:.3f}, {:.3f}]".format(*row).replace("-", "−")

    limits = zip(table["lower_limit"], table["upper_limit"], strict=True)
    return pandas.DataFrame(
        _whose(table)
        | {
            "n": table["n"].astype(str),
            f"Bias ({unit})": [_significant(bias, "+") for bias in table["bias"]],
            "Limits": [f"{_significant(low)} to {_significant(high)}" for low, high in limits],
            "ICC [95%]": list(map(reliability, table[["icc", "icc_low", "icc_high"]].to_numpy())),
        }
    )
