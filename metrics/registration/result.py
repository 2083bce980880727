"""What the library returns for one registered pair."""

from dataclasses import dataclass

import numpy as np
import pandas

from ..copies import kept
from ..errors import MessageKind, listed, of_kind
from ..io.decoding.reading import reading_notes as label_notes
from ..kernels.lazy import lazy
from ..scores.catalog import pair_metrics
from .baseline import BEFORE
from .check import Advice, advise
from .evidence import try_readings
from .finding import finding
from .pair import Pair


@dataclass(frozen=True, eq=False, repr=False)
class Registration(Pair):
    """The scores of one pair, with the convention check's advice. The unregistered pair is the method ``before``."""

    @kept
    def summary(self) -> pandas.DataFrame:
        """One row for each method. What its inputs do not allow is NaN."""
        rows = [
            {"case": self.name, "method": name, **scores, "unit": self.unit} for name, scores in self.scores.items()
        ]
        return pandas.DataFrame(rows, columns=["case", "method", *(metric.key for metric in pair_metrics()), "unit"])

    @lazy
    def advice(self) -> dict[str, Advice]:
        """The convention check's findings, by method."""
        names = [name for name in self.methods if name != BEFORE]
        is_alone = len(names) + len(self.errors) == 1
        found = {name: advise(name, [try_readings(self, name)], self.unit, is_alone=is_alone) for name in names}
        return {name: advice for name, advice in found.items() if advice}

    def reading(self, name: str) -> str:
        """How a method's transform was read."""
        method = self.methods[name]
        if name == BEFORE or not method.steps:
            return ""
        words = f"The transform of {name} is read as {'; then '.join(step.words for step in method.steps)}."
        if method.inverse:
            words += " Its inverse is used only for the inverse error."
        return words

    def finding(self, method: str) -> str:
        """What a method improved, what it made worse, and where."""
        return "".join(part.words for part in finding(self, method))

    def reading_notes(self, name: str) -> list[str]:
        """The notes on one method's files, and on what its scores leave out."""
        method = self.methods[name]
        notes = [*method.notes, *(note for step in method.steps for note in step.notes)]
        if name in self.aligned:
            notes += self.aligned[name].notes
        if method.image and self.fixed.image and not self.mask:
            notes.append(
                f"The image scores of {name} are of the warped image that it delivered, and count whatever its tool"
                " padded that with. A mask leaves the padding out."
            )
        if lone := self.one_sided(name):
            sides = (f"{one.title} ({'fixed' if one.reference else 'moving'})" for one in lone)
            notes.append(f"On one side only, and left out of the means: {listed(sides, 20)}.")
        if name in self.landed and (lost := int(np.isnan(self.landed[name]).any(axis=1).sum())):
            notes.append(f"{name} is undefined at {lost} landmarks, which have no TRE.")
        return notes

    def method_notes(self, name: str, *, with_advice: bool = True) -> list[str]:
        notes: list[str] = []
        if reading := self.reading(name):
            notes.append(of_kind(MessageKind.NAMES_ITS_METHOD, reading))
        notes += self.reading_notes(name)
        if self.worse.get(name):
            worse = f"Under {name}, these structures got worse: {listed(self.worse[name])}."
            notes.append(of_kind(MessageKind.NAMES_ITS_METHOD, worse))
        if with_advice and name in self.advice:
            notes.append(self.advice[name].text)
        return notes

    @property
    def input_notes(self) -> tuple[str, ...]:
        return (*self.protocol_notes, *label_notes(self.label_readings), *self.pair_notes)

    @property
    def pair_notes(self) -> tuple[str, ...]:
        """Those on this pair's inputs alone."""
        of_landmarks = self.matched_landmarks.notes if self.matched_landmarks else ()
        return (*self.fixed.notes, *self.moving.notes, *of_landmarks)

    @property
    def notes(self) -> tuple[str, ...]:
        """All that was inferred, what got worse, and the convention check's advice."""
        notes = list(self.input_notes)
        for name in self.methods:
            notes += self.method_notes(name)
        return tuple(dict.fromkeys(notes))

    def __repr__(self) -> str:
        return "\n".join([repr(self.summary.dropna(axis=1, how="all")), *self.notes])
