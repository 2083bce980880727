"""Which methods a cohort compares, and how much of a difference matters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..case.scoring import chosen_metrics
from ..errors import InputError, listed
from ..options import OPTIONS, parse_options
from ..options.runs import by_method
from ..scores.catalog import Metric, find_metric
from ..study.study import Study

Margin = str | Mapping[str, float] | None


@dataclass(frozen=True)
class Contest:
    """Without a ``baseline``, each two methods are compared. The ``margins`` are by metric."""

    baseline: str = ""
    margins: tuple[tuple[str, float], ...] = ()

    def changed(self, study: Study, baseline: str | None, margin: Margin) -> "Contest":
        """What is None stays as it is."""
        contest = self
        if baseline is not None:
            _check_baseline(baseline, list(by_method(study.methods)))
            contest = replace(contest, baseline=baseline)
        if margin is not None:
            margins = parse_options({"margin": margin}, [OPTIONS["margin"]])["margin"]
            contest = replace(contest, margins=tuple((find_metric(key).key, size) for key, size in margins))
            _check_margins(contest.margins, chosen_metrics(study.protocol))
        return contest

    def margin_for(self, key: str) -> float:
        return dict(self.margins).get(key, 0)


def _check_margins(margins: Sequence[tuple[str, float]], scored: Sequence[Metric]) -> None:
    for key, size in margins:
        metric = find_metric(key)
        least, most = metric.limits
        if metric not in scored and not metric.is_of_pair:
            raise InputError(f"{key} is not scored, so it can have no margin.", "Add it.", [{"metrics": None}])
        if size >= most - least:
            problem = f"{metric.short} goes from {least:g} to {most:g}, so a margin of {size:g} holds any difference."
            raise InputError(problem, "Give it as a fraction: one percentage point is 0.01.")
        if size != dict(margins)[key]:
            raise InputError(f"{key} has two margins, {size:g} and {dict(margins)[key]:g}.", "Give one.")


def _check_baseline(baseline: str, methods: Sequence[str]) -> None:
    if baseline and baseline not in methods:
        raise InputError(f"There is no method {baseline} to be the baseline.", f"The methods are {listed(methods)}.")
