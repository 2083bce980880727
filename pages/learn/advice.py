"""Which metric should I report? Facts to tick, and the metrics that follow from them."""

import pandas
import streamlit as st

from segsight.lessons.advice import QUESTIONS, recommend
from segsight.scores.catalog import find_metric

from ..widgets import show
from ..widgets.choices import linked


def advice_view() -> None:
    show.words("Which metric should I report?", "lead")
    left, right = st.columns([1, 1.15], gap="large")
    with left:
        show.words("Tick what is true of your structure and your task.", "quiet")
        facts = [name for name, words in QUESTIONS.items() if linked.flag(f"fact.{name}", words)]
        tolerance = linked.number(
            "raters", "How far two raters' contours typically differ (mm)", 2, 0, 100, step=0.5, format="%g", width=330
        )
    advice = recommend(facts, tolerance)
    reasons = [(find_metric(key).name, reason) for key, reason in advice.reasons.items()]
    with right:
        show.cells(pandas.DataFrame(reasons, columns=["Metric", "Reason"]))
        show.notes(advice.remarks)
        st.code(advice.command, language=None, wrap_lines=True)
        show.words("After Metrics Reloaded: Maier-Hein et al., Nature Methods 21, 195–212 (2024).", "quiet")
