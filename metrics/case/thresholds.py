"""How a probability map's scores depend on where it is cut."""

from collections.abc import Sequence

import numpy as np
import pandas

from ..io.decoding.evidence import OVERSHOOT, Evidence, Look
from ..io.decoding.reading import Holds
from ..io.formats.containers import Wanted
from ..io.labels import examine
from ..io.read import Source
from ..masks.structure import find
from .load import Case, align_prediction, source_for
from .result import Result, StructureScores


def threshold_scores(
    result: Result, scored: StructureScores, prediction: Source, metrics: Sequence[str]
) -> pandas.DataFrame:
    """One structure's scores, indexed by 19 thresholds over the prediction's range of values."""
    protocol = result.protocol.of_method(scored.method).under(frame=result.case.frame)
    reading = result.case.readings[source_for(scored.method, result.protocol)]
    examined = examine(prediction, "the prediction", protocol, Wanted.PREDICTION)
    is_stated = examined.evidence[0].look is Look.STATED
    low, high = _value_range(examined.evidence, reading.holds)
    rows = {}
    for level in np.linspace(low, high, 21)[1:-1].round(6).tolist():
        if is_stated:  # A DICOM SEG is cut as it is read, so it is read again.
            examined = examine(prediction, "the prediction", protocol.under(threshold=level), Wanted.PREDICTION)
        labels = examined.read(reading._replace(holds=Holds.SCORES, level=level))
        aligned = align_prediction(scored.aligned.stored[0], labels, protocol)
        if find(aligned.structures, scored.structure.label):
            cut = Result(Case(result.case.name, {scored.method: aligned}), protocol)
            rows[level] = [cut.score(metric, scored.structure.label) for metric in metrics]
    return pandas.DataFrame.from_dict(rows, orient="index", columns=list(metrics))


def _value_range(evidence: Sequence[Evidence], holds: Holds) -> tuple[float, float]:
    """The whole scale of greys or of probabilities, and for other scores, such as logits, the range that occurs."""
    low = min(file.low for file in evidence)
    high = max(file.high for file in evidence)
    if holds is Holds.GREYS:
        white = 255 if high <= 255 * (1 + OVERSHOOT) else 65535
        return 0, white
    if evidence[0].look is Look.STATED or (low > -OVERSHOOT and high < 1 + OVERSHOOT):
        return 0, 1
    return low, high
