"""The share of lesions that are found, by their size."""

import numpy as np
import pandas

from ..groups import Grouping, with_groups

_STEPS = (1, 3)  # Each class of size ends at one of these times a power of ten.


def lesion_recall(lesions: pandas.DataFrame, by: Grouping | None) -> pandas.DataFrame:
    """A class holds the lesions from ``size_from`` up to, and without, ``size_to``."""
    ends = np.array([float(f"{step}e{power}") for power in range(-30, 30) for step in _STEPS])
    classes = np.searchsorted(ends, lesions["size"].to_numpy(float) * (1 + 1e-6), side="right")
    lesions = lesions.assign(
        group=by.of_rows(lesions, None) if by else "", size_from=ends[classes - 1], size_to=ends[classes]
    )
    grouped = lesions.groupby(["method", "structure", "group", "size_from", "size_to"], observed=True)["found"]
    table = grouped.agg(lesions="size", found="sum").reset_index()
    groups = table.pop("group").tolist()
    return with_groups(table.assign(recall=table["found"] / table["lesions"]), by, groups)
