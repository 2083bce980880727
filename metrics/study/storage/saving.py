"""What a new run may do to saved results: it never loses a mark or a case unasked, nor hands a mark to other files."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError, listed
from ..study import LEFT_OUT, CaseFiles, Study
from .runs import Run
from .store import Reviews, Saved


def _refusal(problem: str) -> InputError:
    return InputError(problem, "Write to a file with another name, or replace these results.", [{"overwrite": True}])


def replaced(earlier: Saved, run: Run, name: str, *, overwrite: bool) -> Saved:
    """What the results file of this name should hold after a run."""
    if earlier.run is None:
        return Saved(run, earlier.reviews)
    scored = {case.name for case in run.study.cases}
    others = [case.name for case in earlier.run.study.cases if case.name not in scored and case.is_predicted]
    if others and run.study.is_subset and not overwrite:
        if not is_same_study(earlier.run, run):
            raise _refusal(
                f"{name} also holds {listed(others)}, scored from other folders, for other methods, with other options"
                " or by another version of segsight."
            )
        run = merged(earlier.run, run)
    kept, lost = reviews_for(run, earlier), dict[str, None]()
    for (case, method), review in earlier.reviews.items():
        if (case, method) in kept:
            continue
        if renamed := _new_name(earlier.run.study, run.study, case, method):
            kept[case, renamed] = review
        else:
            lost[f"{case} ({method})"] = None
    if lost and not overwrite:
        raise _refusal(f"{name} holds marks on {listed(lost)}, which this run leaves out or takes from other files.")
    return Saved(run, kept)


def _new_name(earlier: Study, now: Study, case: str, method: str) -> str | None:
    """Of a method that is gone, if one that is new has its files and its step of post-processing."""
    before, after = (next((one for one in study.cases if one.name == case), None) for study in (earlier, now))
    if not (before and after and before.methods.get(method)) or method in now.methods:
        return None
    places, step = _places(earlier, before, method), earlier.protocol.origin_of(method)[1]
    new = (name for name in now.methods if name not in earlier.methods and now.protocol.origin_of(name)[1] == step)
    alike = (name for name in new if after.methods[name].keys() == before.methods[method].keys())
    return next((name for name in alike if _are_same_places(places, _places(now, after, name))), None)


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
        remarks = tuple(remark for remark in study.remarks if not remark.startswith(LEFT_OUT))
        study = replace(study, remarks=remarks, left_out=max(study.available - len(cases), 0))
    return Run(study, {**earlier.keys, **run.keys}, {**earlier.contents, **run.contents})


def reviews_for(run: Run, saved: Saved) -> Reviews:
    """The saved reviews that belong to a run's cases and methods."""
    if not saved.reviews:
        return {}
    earlier = saved.run or run
    before, after = ({case.name: case for case in one.study.cases} for one in (earlier, run))

    def is_same(name: str, method: str) -> bool:
        old, new = (one.contents.get(name, {}).get(method) for one in (earlier, run))
        return (old is not None and old == new) or _are_same_places(
            _places(earlier.study, before[name], method), _places(run.study, after[name], method)
        )

    def belongs(name: str, method: str) -> bool:
        # Format 1 could keep the marks of cases that it had dropped. They go with the cases that it kept.
        witnesses = [name] if name in before else before.keys() & after.keys()
        return name in after and any(is_same(witness, method) for witness in witnesses)

    return {key: review for key, review in saved.reviews.items() if belongs(*key)}


def _places(study: Study, case: CaseFiles, method: str) -> dict[str, Path]:
    """Where a method's result lies or, if it is missing, the folders in which it was looked for."""
    if method not in case.methods:
        return {}
    given = study.sources.methods.get(study.protocol.origin_of(method)[0], {})
    folders = {f"folder of {role}": path for role, path in given.items()}
    return {**case.shared, **case.methods[method], **folders}


def _are_same_places(old: dict[str, Path], new: dict[str, Path]) -> bool:
    roles = (old.keys() & new.keys()) - {"image"}
    return bool(roles) and all(old[role].resolve() == new[role].resolve() for role in roles)
