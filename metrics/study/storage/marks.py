"""Whose a mark is. It belongs to the files of its case and method, whatever a study calls them."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from ...io import files
from ...io.contents import digest
from ..study import CaseFiles, Study, hashed
from .runs import Run
from .store import Saved, StoredReview, StoredReviews

_FOLDER = "folder of "
_EARLIER_FILES = "earlier"  # In place of a hash that is not known, and is not that of the present files.


def files_now(run: Run, case: str, method: str) -> str:
    """A hash of the bytes that a mark would be about: the method's and the reference's. Empty if any has moved."""
    given = run.cases[case]
    reference = given.shared.get(run.study.task.reference_role)
    paths = [*filter(None, [reference]), *given.methods[method].values()]
    if not all(files.place_of(path).exists() for path in paths):
        return ""
    return hashed([[of_bytes for _, of_bytes in digest(path)] for path in paths])


def is_outdated(review: StoredReview, run: Run, case: str, method: str) -> bool:
    """Whether other bytes have been written in the place of those that it was made on."""
    now = files_now(run, case, method)
    if not now:
        return review.files == _EARLIER_FILES
    if review.files:
        return review.files != now
    return run.has_changed(case, [method])


def carried_over(review: StoredReview, earlier: Run, case: str, method: str) -> StoredReview:
    """For leaving the ``earlier`` run, which alone can say whether a review without a hash is outdated."""
    is_scored = method in earlier.keys.get(case, {})
    if is_scored and not review.files and is_outdated(review, earlier, case, method):
        return review._replace(files=_EARLIER_FILES)
    return review


def reviews_for(run: Run, saved: Saved) -> StoredReviews:
    """Those of a store's reviews whose names stand for the same files in a run: by their place, or by their bytes."""
    earlier = saved.run or run

    def is_same(case: str, method: str) -> bool:
        if method not in run.cases[case].methods:
            return False
        scored = earlier.contents.get(case, {}).get(method)
        if earlier is run or (scored and scored == run.contents.get(case, {}).get(method)):
            return True
        return _are_same_places(_places(earlier, case, method), _places(run, case, method))

    def belongs(case: str, method: str) -> bool:
        if case not in run.cases:
            return False
        # Format 1 could keep the marks of cases that it had dropped. They go with the cases that it kept.
        witnesses = [case] if case in earlier.cases else earlier.cases.keys() & run.cases.keys()
        return any(is_same(witness, method) for witness in witnesses)

    return {key: review for key, review in saved.reviews.items() if belongs(*key)}


class Results:
    """A run's results by where their files lie, so that another run's marks can find them."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._by_place: dict[Hashable, list[tuple[str, str]]] = defaultdict(list)
        for case in run.study.cases:
            for method in case.methods:
                self._by_place[_own_place(run.study, case, method)].append((case.name, method))

    def find(self, other: Run, case: str, method: str) -> tuple[str, str] | None:
        """The case and method that have the files which these have in the other run.

        Where several methods read the same files, as at two thresholds, only the one of the same name does.
        """
        if case not in other.cases or method not in other.cases[case].methods:
            return None
        theirs = _places(other, case, method)
        candidates = self._by_place.get(_own_place(other.study, other.cases[case], method), [])
        same = [key for key in candidates if _are_same_places(theirs, _places(self.run, *key))]
        if len(same) > 1:
            same = [key for key in same if key == (case, method)]
        return same[0] if same else None

    def reviews_from(self, other: Run, reviews: StoredReviews) -> StoredReviews:
        """Those of another run's reviews that are about these results, under this run's names."""
        found = {}
        for (case, method), review in reviews.items():
            if key := self.find(other, case, method):
                found[key] = carried_over(review, other, case, method)
        return found


def _own_place(study: Study, case: CaseFiles, method: str) -> Hashable:
    """What tells one result from all others on the same reference. One that has no file goes by its case's name."""
    _, step = study.protocol.origin_of(method)
    paths = tuple(path.resolve() for path in case.methods[method].values())
    return paths or case.name, case.frame, study.protocol.of_method(method).key, step


def _places(run: Run, case: str, method: str) -> dict[str, Path]:
    """By role, where a result and its reference lie, and the folders in which it was looked for."""
    given = run.cases[case]
    if method not in given.methods:
        return {}
    places = {**given.shared, **given.methods[method]}
    places.pop("image", None)
    original, _ = run.study.protocol.origin_of(method)
    folders = run.study.sources.methods.get(original, {})
    return places | {_FOLDER + role: path for role, path in folders.items()}


def _are_same_places(old: dict[str, Path], new: dict[str, Path]) -> bool:
    """In all the roles that both have. A folder counts only where either lacks the file that it was to give."""
    roles = old.keys() & new.keys()
    roles -= {_FOLDER + role for role in roles}
    return bool(roles) and all(old[role].resolve() == new[role].resolve() for role in roles)
