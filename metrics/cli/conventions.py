"""``segsight conventions``"""

from argparse import Namespace
from typing import cast

from ..case.conventions import KEYS, ConventionScores
from ..case.result import Result
from ..cohort.statistics.robustness import Robustness
from ..errors import InputError
from ..library.conventions import rankings
from ..report import differences, summaries, text
from ..scores.catalog import find_metric
from ..study.running.loading import load_one
from ..study.study import Study
from ..surfaces.conventions import find_convention
from ..wording.comparisons import across_conventions
from . import cohorts, inputs
from .output import paragraph, progress_bar, say_notes


def run(options: Namespace) -> int:
    study = inputs.segmentations(options)
    key = find_metric((options.metric or "hd95").lower()).key
    between = [find_convention(name.lower()).name for name in options.between or ()]
    if study.is_cohort:
        return _cohort(study, key, options)
    cohorts.refuse_options(options)
    result = cast(Result, load_one(study))
    say_notes(result.notes)
    for scored in result.scored:
        conventions = ConventionScores.of(scored)
        paragraph(f"{scored.structure.title}, {scored.method}")
        print(text.plain(differences.convention_cells(conventions)), end="\n\n")
        if conventions.comparison.status != "ok":
            paragraph(f"{scored.summary()} No convention can measure a distance here.")
            print()
            continue
        if between:
            paragraph(differences.gap_words(conventions, between[0], between[1], key) + "\n")
            print()
        if options.reported:
            matches = conventions.identify(options.reported, options.metric and key)
            paragraph(differences.match_words(matches, options.reported))
            print(text.plain(differences.match_cells(matches)) + "\n" if len(matches) else "")
    return 0


def _cohort(study: Study, key: str, options: Namespace) -> int:
    if key not in KEYS or options.between or options.reported:
        raise InputError(f"For folders, only the ranking is compared, by one of {', '.join(KEYS)}.")
    misses = cohorts.check_options(options)
    cohorts.check_outputs(options, study)
    report = cohorts.as_chosen(cohorts.score_cohort(study, options, None), options)
    cohort = report.cohort
    if cohort.structures:
        with progress_bar("Scoring under every convention") as progress:
            ranks = rankings(cohort, key, misses, cohorts.resources(options, progress))
        print(text.plain(differences.rank_by_convention_cells(ranks, key)), end="\n\n")
        paragraph(f"{across_conventions(Robustness.of(ranks), find_metric(key))} {summaries.counts(cohort, misses)}")
    return cohorts.finish(report, options)
