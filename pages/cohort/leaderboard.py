"""The leaderboard, which is one answer to who is better."""

from typing import Any

import streamlit as st

from segsight.cohort.statistics.leaderboard import SCHEMES, Leaderboard
from segsight.library import comparing
from segsight.plots import ranks
from segsight.report import summaries
from segsight.scores.catalog import Better, find_metric
from segsight.wording import comparisons

from ..state import address
from ..viewer import components
from ..widgets import show
from ..widgets.choices import linked
from .scope import Scope


def chosen_board(scope: Scope) -> Leaderboard:
    return comparing.leaderboard(scope.cohort, scope.rank_by)


def _offered(scope: Scope) -> list[str]:
    return [metric.key for metric in scope.cohort.metrics if metric.better is not Better.NEITHER]


def panel(scope: Scope) -> None:
    board = chosen_board(scope)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        linked.shown(
            "ranked",
            "Metrics to rank by",
            _offered(scope),
            [values.metric.key for values in board.metrics],
            widget=st.multiselect,
            format_func=lambda key: find_metric(key).short,
            label_visibility="collapsed",
            on_change=lambda keys: address.edit(ranked=",".join(keys) or None),
        )
        linked.segmented(
            "scheme", "Scheme", list(SCHEMES), format_func=lambda name: name.replace("-", " ").capitalize()
        )
        chart = linked.segmented("board", "Chart", ["Who beats whom", "Stability"])

    def duel(point: dict[str, Any]) -> None:
        method, other, *_ = point["carried"]
        if method:
            address.edit(tab="Method against method", across=method, up=other)

    left, right = show.halves()
    with left, st.container(key="fill-leaderboard"), st.container(key="scrolling"):
        show.cells(summaries.leaderboard_cells(board))
        show.words(
            f"{comparisons.RANKS} One method beats another if it is better in some metric, and worse in none.", "quiet"
        )
    with right:
        if chart == "Stability":
            components.chart(ranks.stability(board), "stability")
        else:
            components.chart(ranks.duels(board), "duels", on_click=duel)
