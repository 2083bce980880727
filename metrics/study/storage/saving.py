"""What a new run may do to saved results: it never loses a mark or a case unasked, nor hands a mark to other files."""

from dataclasses import replace

from ...errors import InputError, MessageKind, kind_of, listed
from . import marks
from .runs import Run
from .store import Saved, StoredReviews


def _refusal(problem: str) -> InputError:
    return InputError(problem, "Write to a file with another name, or replace these results.", [{"overwrite": True}])


def replaced(earlier: Saved, run: Run, name: str, *, overwrite: bool) -> Saved:
    """What the results file of this name should hold after a run."""
    if earlier.run is None:
        return Saved(run, earlier.reviews)
    if run.study.is_subset and not overwrite:
        run = _with_the_other_cases(earlier.run, run, name)
    kept, lost = _moved_reviews(earlier.run, earlier.reviews, run)
    if lost and not overwrite:
        whose = (f"{case} ({method})" for case, method in lost)
        raise _refusal(f"{name} holds marks on {listed(whose)}, which this run leaves out or takes from other files.")
    return Saved(run, kept)


def _with_the_other_cases(earlier: Run, run: Run, name: str) -> Run:
    others = [case.name for case in earlier.study.cases if case.name not in run.cases and case.is_predicted]
    if not others:
        return run
    if not is_same_study(earlier, run):
        raise _refusal(
            f"{name} also holds {listed(others)}, scored from other folders, for other methods, with other options"
            " or by another version of segsight."
        )
    return merged(earlier, run)


def _moved_reviews(earlier: Run, reviews: StoredReviews, run: Run) -> tuple[StoredReviews, list[tuple[str, str]]]:
    """The reviews under the new run's names, and the cases and methods of those that it has no place for."""
    if not reviews:
        return {}, []
    staying = marks.reviews_for(run, Saved(earlier, reviews))
    results = marks.Results(run)
    kept: StoredReviews = {}
    lost = []
    for key, review in reviews.items():
        new_key = key if key in staying else results.find(earlier, *key)
        if new_key and (key in staying or new_key not in staying):
            kept[new_key] = marks.carried_over(review, earlier, *key)
        elif not review.is_cleared:
            lost.append(key)
    return kept, lost


def is_same_study(earlier: Run, run: Run) -> bool:
    """Whether their cases could stand in one table."""

    def identity(one: Run) -> list[object]:
        study = one.study
        return [one.version, replace(study.sources, chosen=()), set(study.methods), study.protocol.record()]

    return identity(earlier) == identity(run)


def merged(earlier: Run, run: Run) -> Run:
    """The cases of both, under the later run's readings and questions."""
    cases = {case.name: case for case in (*earlier.study.cases, *run.study.cases)}
    sources = earlier.study.sources
    if sources.named_cases:
        sources = replace(sources, chosen=tuple(cases))
    study = replace(earlier.study, sources=sources, cases=tuple(cases.values()), protocol=run.study.protocol)
    study = replace(study.with_readings({}).with_readings(run.study.readings), questions=run.study.questions)
    if study.left_out:
        remarks = tuple(remark for remark in study.remarks if kind_of(remark) is not MessageKind.CASES_LEFT_OUT)
        study = replace(study, remarks=remarks, left_out=max(study.available - len(cases), 0))
    return Run(study, {**earlier.keys, **run.keys}, {**earlier.contents, **run.contents})
