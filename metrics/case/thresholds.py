"""How a probability map's scores depend on where it is cut."""

from collections.abc import Sequence

import numpy as np
import pandas

from ..io.formats.containers import Wanted
from ..io.raster import Raster
from ..io.read import Source, open_source
from ..masks.structure import find
from .load import Case, align_prediction
from .result import Result, StructureScores


def threshold_scores(
    result: Result, scored: StructureScores, prediction: Source, metrics: Sequence[str]
) -> pandas.DataFrame:
    """One structure's scores, indexed by 19 thresholds over the prediction's range of values."""
    opened = open_source(
        prediction,
        "the prediction",
        result.protocol.of_method(scored.method).under(frame=result.case.frame),
        Wanted.PREDICTION,
    )
    low, high = (float(opened.array.min()), float(opened.array.max())) if isinstance(opened, Raster) else (0, 1)
    if low > -0.25 and high < 1.25:
        low, high = 0, 1
    rows = {}
    for level in np.linspace(low, high, 21)[1:-1].round(6).tolist():
        protocol = result.protocol.of_method(scored.method).under(threshold=level, values="scores")
        # A DICOM SEG is cut as it is read, so it is read again.
        source = (
            opened
            if isinstance(opened, Raster)
            else open_source(prediction, "the prediction", protocol.under(frame=result.case.frame), Wanted.PREDICTION)
        )
        aligned = align_prediction(scored.aligned.stored[0], source, protocol)
        if find(aligned.structures, scored.structure.label):
            cut = Result(Case(result.case.name, {scored.method: aligned}), protocol)
            rows[level] = [cut.score(metric, scored.structure.label) for metric in metrics]
    return pandas.DataFrame.from_dict(rows, orient="index", columns=list(metrics))
