"""A cohort's marks and notes, which lie in a store that other tabs and runs may be writing too."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from ..errors import InputError
from ..study.storage import marks
from ..study.storage.runs import Run
from ..study.storage.store import Saved, Store, StoredReview, StoredReviews


@dataclass(frozen=True)
class Reviewing:
    run: Run
    store: Store

    def stored(self) -> StoredReviews:
        """Those that are about this run's files, the cleared ones among them."""
        return marks.reviews_for(self.run, self.store.saved())

    def outdated(self, cases: Collection[str]) -> set[tuple[str, str]]:
        """Of these cases, the results whose files have been written since they were reviewed."""
        return {
            key
            for key, review in self.stored().items()
            if key[0] in cases and not review.is_cleared and marks.is_outdated(review, self.run, *key)
        }

    def write(self, case: str, method: str, part: Literal["mark", "note"], text: str) -> None:
        as_if_saved = Saved(self.store.saved().run, {(case, method): StoredReview()})
        if not marks.reviews_for(self.run, as_if_saved):
            raise InputError(f"{self.store.name} now holds other results, so this was not saved.", "Open it again.")
        self.store.review(case, method, part, text, marks.files_now(self.run, case, method))
