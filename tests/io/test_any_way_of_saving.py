"""Known masks and scores, saved as people save them, give their true scores or a question, and never another number."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import savers
from hypothesis import event, given, settings
from hypothesis import strategies as st

import segsight
from segsight import Evaluator, Question

SHAPES = {2: (64, 156), 3: (14, 18, 45)}
MOST_QUESTIONS = 3


class Study:
    """Its first case is a plain one. The others may be empty, tiny, or have faint scores."""

    def __init__(self, data):
        def pick(choices):
            return data.draw(st.sampled_from(list(choices)))

        ndim, self.count = pick([2, 2, 3]), pick([1, 1, 3])
        masks, scores = savers.masks_for(ndim, self.count), savers.scores_for(ndim, self.count)
        self.names = pick(masks), pick(pick([masks, scores]))
        self.ours, self.theirs = masks[self.names[0]], (masks | scores)[self.names[1]]
        self.are_scores = self.names[1] in scores
        self.kinds = [("whole", pick(["sharp", "soft", "dim"]))]
        others = st.tuples(
            st.sampled_from(["whole", "whole", "empty", "tiny"]), st.sampled_from([*savers.KINDS, "empty", "tiny"])
        )
        self.kinds += data.draw(st.lists(others, min_size=pick([1, 1, 10]), max_size=11))
        rng = np.random.default_rng(data.draw(st.integers(0, 999)))
        self.references, self.logits = [], []
        for reference, prediction in self.kinds:
            ours, theirs = (savers.depths(SHAPES[ndim], self.count, rng, error) for error in (0.3, 0.6))
            self.references.append(savers.as_labels(self.sized(ours, reference)))
            kind = prediction if prediction in savers.KINDS else "saturated"
            self.logits.append(savers.as_logits(self.sized(theirs, prediction), kind))
        self.predictions = self.logits if self.are_scores else list(map(savers.as_labels, self.logits))

    @staticmethod
    def sized(depth, kind):
        return {"empty": np.full(depth.shape, -30.0), "tiny": savers.tiny(depth)}.get(kind, depth)

    def save(self, root, order):
        for folder, saver, cases in (("truth", self.ours, self.references), ("model", self.theirs, self.predictions)):
            (root / folder).mkdir()
            for name, case in zip(order, cases, strict=True):
                saver.write(root / folder / f"case{name:02}", case, self.count)

    def true_dice(self, number):
        ours, theirs = self.references[number], savers.as_labels(self.logits[number])
        pairs = [(ours == label, theirs == label) for label in range(1, self.count + 1)]
        return sorted(2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs if (a | b).any())

    def check(self, rows, number):
        assert "error" not in set(rows["status"])
        slack = 0.01 if self.ours.is_lossy or self.theirs.is_lossy else 1e-9
        assert sorted(rows["dice"].dropna()) == pytest.approx(self.true_dice(number), abs=slack)

    @property
    def answers(self):
        """What only the user knows."""
        known = {"threshold": 32767.5 if "16 bits" in self.names[1] else 127.5} if self.are_scores else {}
        if self.count > 1 and self.ours.labels != self.theirs.labels:
            known["mapping"] = dict(zip(self.theirs.labels, self.ours.labels, strict=True))
        return known | (self.ours.answer or {}) | (self.theirs.answer or {})

    @property
    def needs_no_question(self):
        is_numbered_alike = self.count == 1 or self.ours.labels == self.theirs.labels
        is_placed = self.names[1] != "nnU-Net" or self.ours.has_header
        return is_numbered_alike and is_placed and not (self.ours.answer or self.theirs.answer)


def scored_or_asked(score, study, options=None, depth=0):
    """``score`` checks its numbers. Each answer that is offered is followed. Returns whether a question was asked."""
    try:
        score({"metrics": "dice"} | (options or {}))
    except Question as question:
        assert depth < MOST_QUESTIONS, question
        for remedy in question.remedies:
            known = {name: study.answers.get(name) if value is None else value for name, value in remedy.items()}
            if None not in known.values() and not known.items() <= (options or {}).items():
                scored_or_asked(score, study, (options or {}) | known, depth + 1)
        return True
    return False


@given(st.data())
@settings(max_examples=300)
@pytest.mark.long
def test_a_cohort(data):
    study = Study(data)
    order = data.draw(st.permutations(range(len(study.kinds))))
    with tempfile.TemporaryDirectory() as folder:
        study.save(root := Path(folder), order)

        def score(options):
            jobs = 1 + len(order) % 2
            table = segsight.evaluate_cohort(root / "truth", root / "model", jobs=jobs, **options).table
            for number, name in enumerate(order):
                study.check(table[table["case"] == f"case{name:02}"], number)

        was_asked = scored_or_asked(score, study)
    event(f"asked: {was_asked}")
    assert not (was_asked and study.needs_no_question)


@given(st.data())
@settings(max_examples=300)
def test_one_case(data):
    study = Study(data)
    with tempfile.TemporaryDirectory() as folder:
        study.save(root := Path(folder), range(len(study.kinds)))
        # Alone, a white picture is all foreground, and nothing could show that it is meant to be empty.
        is_all_white = [not study.references[1].any(), not savers.as_labels(study.logits[1]).any()]
        is_unknowable = any(
            name == "png on white" and empty for name, empty in zip(study.names, is_all_white, strict=True)
        )
        for number in (0,) if is_unknowable else (0, 1):
            pair = [next((root / side).glob(f"case{number:02}.*")) for side in ("truth", "model")]

            def score(options, pair=pair, number=number):
                study.check(segsight.evaluate(*pair, **options).table, number)

            was_asked = scored_or_asked(score, study)
            event(f"asked: {was_asked}")
            assert not (was_asked and study.needs_no_question and number == 0)


@given(st.data())
@settings(max_examples=300)
def test_batches(data):
    study = Study(data)
    if not (study.ours.array and study.theirs.array):
        return
    order, size = data.draw(st.permutations(range(len(study.kinds)))), data.draw(st.integers(1, 4))
    sides = (study.ours, study.references), (study.theirs, study.predictions)
    arrays = [np.array([saver.array(cases[number], study.count) for number in order]) for saver, cases in sides]

    def score(options):
        evaluator = Evaluator(**options)
        for first in range(0, len(order), size):
            batch = [side[first : first + size] for side in arrays]
            evaluator.update(*batch, spacing=[1] * study.references[0].ndim, cases=order[first : first + size])
        table = evaluator.compute().table
        for number in order:
            study.check(table[table["case"] == str(number)], number)

    event(f"asked: {scored_or_asked(score, study)}")
