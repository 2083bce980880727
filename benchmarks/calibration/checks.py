"""Each kind of claim, put to the product's own statistics on each design of study."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas

from segsight.cohort.diagnosis.patterns import ALL_ROUND, END_SLICES, FALSE_CLAIMS
from segsight.cohort.groups import THICKNESS, Attributes
from segsight.cohort.raters.against_humans import against_humans
from segsight.cohort.statistics.differences import Difference, Outcome, every_difference, in_structure, victories
from segsight.cohort.statistics.leaderboard import Leaderboard
from segsight.cohort.statistics.means import summarise
from segsight.cohort.statistics.subgroups import WorseGroup, worse_subgroups
from segsight.cohort.statistics.volumes import icc
from segsight.cohort.values import ALL
from segsight.library import comparing, diagnosing, rating

from . import masks, scores
from .masks import Humans
from .scores import Design
from .trials import Check, Estimate, Setting, Trial

EFFECT = 0.02  # In Dice. It is the margin too.
GROUP_EFFECT = 0.08
_OMITTED = 0.04
_SLOWER = 200  # Studies, for the claims that take longer.


def _estimate(difference: Difference) -> Estimate:
    return Estimate(difference.mean, difference.low, difference.high)


def _is_claimed(difference: Difference, setting: Setting, planted: Outcome) -> bool:
    """Without an effect, either direction is false. With one, only its own counts."""
    if setting.is_planted:
        return difference.outcome is planted
    return difference.outcome in (Outcome.BETTER, Outcome.WORSE)


def better(design: Design, setting: Setting) -> Trial:
    values = design(setting.random, setting.n, EFFECT * setting.is_planted)
    (difference,) = in_structure(values, values.summarised[0])
    mean = None
    if not setting.is_planted:
        summary = summarise([values])
        mean = Estimate(*summary[["mean", "ci_low", "ci_high"]].to_numpy()[-1])
    return Trial(_is_claimed(difference, setting, Outcome.BETTER), _estimate(difference), mean)


def equivalent(design: Design, setting: Setting, margin: float = EFFECT) -> Trial:
    """The claim is false where the methods differ by the margin, and is to be found where they are equal."""
    values = design(setting.random, setting.n, EFFECT * (not setting.is_planted))
    (difference,) = in_structure(replace(values, margin=margin), values.summarised[0])
    return Trial(difference.outcome is Outcome.EQUIVALENT)


def better_among_many(is_overall: bool, setting: Setting) -> Trial:
    values = scores.many(setting.random, setting.n, EFFECT * setting.is_planted)
    family = [one for one in every_difference(values) if (one.structure == ALL) == is_overall]
    if setting.is_planted:
        return Trial(family[0].outcome is Outcome.BETTER, _estimate(family[0]))
    return Trial(bool(victories(family)))


def beats(setting: Setting) -> Trial:
    """Over two metrics. Without an effect, any ranks that are told apart are false."""
    metrics = [scores.many(setting.random, setting.n, EFFECT * setting.is_planted) for _ in range(2)]
    beaten = Leaderboard(metrics).beaten
    if setting.is_planted:
        return Trial(sum(winner == "a" for winner, _ in beaten) == len(metrics[0].methods) - 1)
    return Trial(bool(beaten))


def _with_attributes(design: Design, setting: Setting, loss: float, agreement: float = 0) -> tuple[WorseGroup, ...]:
    """A site, a scanner, a sex and an age for each patient or moving subject. The first scanner has the ``loss``.

    In the share ``agreement`` of them, the site decides the scanner.
    """
    random = setting.random
    values = design(random, setting.n, 0)
    whose, distinct = pandas.factorize(values.cases.str.partition("_").get_level_values(0))
    count = len(distinct)
    sites = random.permutation(count) % 2
    scanners = np.where(random.random(count) < agreement, sites, random.permutation(count) % 2)
    columns = {
        "site": sites,
        "scanner": scanners,
        "sex": random.integers(0, 2, count),
        "age": random.normal(60, 9, count),
    }
    table = pandas.DataFrame(columns).iloc[whose].set_axis(values.cases).astype(str)
    losses = loss * (values.table["case"].map(table["scanner"]) == "0")
    values = replace(values, table=values.table.assign(dice=(values.table["dice"] - losses).clip(0)))
    attributes = Attributes(table, table[[]], values.sampling.units)
    return worse_subgroups(values, attributes, values.methods).worse


def _names(group: WorseGroup, attribute: str) -> bool:
    return attribute in (group.attribute, *group.also)


def worse_group(design: Design, setting: Setting) -> Trial:
    found = _with_attributes(design, setting, GROUP_EFFECT * setting.is_planted)
    if setting.is_planted:
        return Trial(any(group.attribute == "scanner" for group in found))
    return Trial(bool(found))


def blames_alone(agreement: float, setting: Setting) -> Trial:
    """The scanner always is the cause. It is false to blame another attribute without naming that one."""
    found = _with_attributes(scores.independent, setting, GROUP_EFFECT, agreement)
    if setting.is_planted:
        return Trial(any(_names(group, "scanner") for group in found))
    return Trial(any(not _names(group, "scanner") for group in found))


def group_beside_slices(thicknesses: tuple[float, ...], setting: Setting, pool: int = masks.POOL) -> Trial:
    if setting.is_planted:
        return Trial()
    cohort = masks.draw(masks.organs(setting.folder, thicknesses, pool), setting)
    values = comparing.judged_values(cohort, "dice", "diagonal")
    found = worse_subgroups(values, cohort.known, ["plain"]).worse
    return Trial(any(not _names(group, THICKNESS) for group in found))


def place(thicknesses: tuple[float, ...], setting: Setting, pool: int = masks.POOL) -> Trial:
    cohort = masks.draw(masks.organs(setting.folder, thicknesses, pool), setting)
    errors = diagnosing.recurring(cohort)
    if setting.is_planted:
        return Trial(any(one.method == "planted" and "anterior" in one.place for one in errors))
    return Trial(any(one.method == "plain" and one.place not in (ALL_ROUND, END_SLICES) for one in errors))


def unlike_humans(humans: Humans, setting: Setting, pool: int = masks.POOL) -> Trial:
    cohort = masks.draw(masks.drawings(setting.folder, humans, pool), setting)
    agreement = rating.inter_rater(cohort, "dice", "diagonal")
    method = "worse" if setting.is_planted else "alike"
    (found,) = against_humans(replace(agreement, runs={method: [method]}))
    return Trial(_is_claimed(found.difference, setting, Outcome.WORSE), _estimate(found.difference))


def careless_human(setting: Setting, pool: int = masks.POOL) -> Trial:
    cohort = masks.draw(masks.drawings(setting.folder, Humans(_OMITTED, setting.is_planted), pool), setting)
    agreement = rating.inter_rater(cohort, "dice", "diagonal")
    apart = [one.human for one in agreement.set_aside(agreement.values.summarised[0])]
    return Trial(apart == ["fourth"] if setting.is_planted else bool(apart))


def volumes_agree(setting: Setting) -> Trial:
    """The ICC of volumes whose deviation is 10, each measured with an error of 3."""
    if not setting.is_planted:
        return Trial()
    volumes = setting.random.normal(50, 10, (setting.n, 1))
    _, low, high = icc(setting.random.normal(volumes, 3, (setting.n, 2)))
    return Trial(estimate=Estimate(100 / 109, low, high))


_DESIGNS: dict[str, Design] = {
    "independent": scores.independent,
    "12 slices of each patient": scores.clustered,
    "pairs that share subjects": scores.shared_subjects,
    "skewed": scores.skewed,
    "tied": scores.tied,
    "10% failures": scores.with_failures,
    "3 runs against 3": scores.with_runs,
    "3 runs against 1": partial(scores.with_runs, runs=(3, 1)),
    "3 against 1, far apart": partial(scores.with_runs, runs=(3, 1), between=0.01),
    "2 against 1, far apart": partial(scores.with_runs, runs=(2, 1), between=0.01),
}
_IN_DICE = [name for name in _DESIGNS if name != "tied"]
_SLICES = {
    "1 mm slices": (1.0,),
    "2 mm slices": (2.0,),
    "3 mm slices": (3.0,),
    "6 mm slices": (6.0,),
    "1 and 4 mm slices": (1.0, 4.0),
}
_HUMANS = {
    "4 alike": Humans(),
    "their majority": Humans(consensus="majority"),
    "one is careless": Humans(is_one_careless=True),
    "4% omissions": Humans(_OMITTED),
    "all three": Humans(_OMITTED, is_one_careless=True, consensus="majority"),
}
_MANY = "4 methods, 5 structures"

CHECKS = [
    *(Check("Better", name, partial(better, design)) for name, design in _DESIGNS.items()),
    Check("Better over all", _MANY, partial(better_among_many, True)),
    Check("Better in a structure", _MANY, partial(better_among_many, False)),
    Check("Ranked higher", f"{_MANY}, 2 metrics", beats),
    *(Check("Equivalent", name, partial(equivalent, _DESIGNS[name])) for name in _IN_DICE),
    Check("Equivalent", "tied", partial(equivalent, scores.tied, margin=scores.tied_difference(EFFECT))),
    *(Check("A worse group", name, partial(worse_group, _DESIGNS[name]), studies=_SLOWER) for name in _IN_DICE[:5]),
    Check("Its cause", "site and scanner coincide", partial(blames_alone, 1), studies=_SLOWER),
    Check("Its cause", "they coincide in 90%", partial(blames_alone, 0.8), studies=_SLOWER),
    *(
        Check("A worse group", name, partial(group_beside_slices, _SLICES[name]), studies=_SLOWER)
        for name in list(_SLICES)[1:]
    ),
    *(Check("A place", name, partial(place, slices), FALSE_CLAIMS, _SLOWER) for name, slices in _SLICES.items()),
    *(
        Check("Unlike the humans", name, partial(unlike_humans, humans), studies=_SLOWER)
        for name, humans in _HUMANS.items()
    ),
    Check("A human set aside", "4% omissions", careless_human, studies=_SLOWER),
    Check("ICC of volumes", "normal", volumes_agree, level=0),
]
LIMITS = [
    Check("Better", "2% failures", partial(better, partial(scores.with_failures, share=0.02))),
    Check("Equivalent", "2% failures", partial(equivalent, partial(scores.with_failures, share=0.02))),
    Check("Better", "steady against skewed", partial(better, scores.unlike)),
    Check("Equivalent", "steady against skewed", partial(equivalent, scores.unlike)),
    Check("Equivalent", "one alone fails in 10%", partial(equivalent, scores.fails_alone)),
    Check("Better", "3 atlases that differ", partial(better, scores.with_atlases)),
]
