"""How often each kind of claim is false, how often a planted effect is found, and how often intervals cover."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from ..timing import heading, row
from .checks import CHECKS, LIMITS
from .trials import Check, Rates, rates

SIZES = (5, 10, 20, 50, 200)


def _at_each_size(check: Check, folder: Path) -> list[Rates]:
    return [rates(check, n, check.studies, folder) for n in SIZES]


def _percentages(shares: list[float | None]) -> str:
    if all(share is None for share in shares):
        return ""
    return " / ".join("–" if share is None else f"{100 * share:.0f}" for share in shares)


def _table(title: str, checks: list[Check], folder: Path) -> None:
    columns = "Claim", "Simulated studies", "Level", "False", "Power", "Covers", "Mean's covers"
    heading(f"{title}, in % at n = {' / '.join(map(str, SIZES))}", *columns)
    with ProcessPoolExecutor() as pool:
        for check, found in zip(checks, pool.map(partial(_at_each_size, folder=folder), checks), strict=True):
            false, *others = (_percentages(list(shares)) for shares in zip(*found, strict=True))
            if any(check.is_exceeded(one.false, check.studies) for one in found):
                false += " (MISSES)"
            row(check.claim, check.design, f"{100 * check.level:g}" if check.level else "", false, *others)


def run(folder: Path) -> None:
    _table("Calibration", CHECKS, folder)
    _table("Beyond what is promised", LIMITS, folder)
