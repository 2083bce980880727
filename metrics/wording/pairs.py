"""Which registered pairs stand out, in words."""

import pandas

from ..errors import counted, listed
from ..scores.comparison import Status

_MOST_NAMED = 4


def outliers(pairs: pandas.DataFrame) -> list[str]:
    """Of a cohort's `worst_pairs`."""
    is_scored = pairs["status"] == Status.OK
    sentences = [_standing_out(pairs[is_scored])]
    if unscored := [f"{row.case} ({row.method})" for row in pairs[~is_scored].itertuples()]:
        sentences.append(f"There are no scores for {listed(unscored, _MOST_NAMED)}.")
    return sentences


def _standing_out(scored: pandas.DataFrame) -> str:
    notable = scored[scored["why"] != ""]
    if notable.empty:
        return "No pair stands out from the rest."
    reasons = notable["why"]
    if scored["method"].nunique() > 1:
        reasons = notable["method"] + ": " + reasons
    named = listed((f"{case} ({reason})" for case, reason in zip(notable["case"], reasons, strict=True)), _MOST_NAMED)
    verb = "stands" if len(notable) == 1 else "stand"
    return f"{counted(len(notable), 'pair')} of {len(scored):,} {verb} out from the rest: {named}."
