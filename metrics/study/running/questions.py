"""The methods whose sound files leave their meaning open. They are asked about once, and get no scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mode

from immutabledict import immutabledict

from ...errors import Message, Question, joined, listed
from ...io.decoding.deciding.asking import ask, grouped
from ...io.decoding.deciding.pool import is_outvoted
from ...io.decoding.deciding.sources import Decision, Seen
from ...io.decoding.reading import method_of
from ..storage.records import Record
from ..storage.runs import Run
from ..study import Study

_EXAMPLES = 3


def unasked(study: Study) -> Study:
    """For scoring it again. A question on pairing stays, as its method has no files."""
    kept = {method: question for method, question in study.questions.items() if method not in study.methods}
    return replace(study, questions=immutabledict(kept))


def with_doubts(study: Study, decision: Decision, seen: Sequence[Seen]) -> Study:
    """A doubt about a human's files leaves nothing that could be scored."""
    asked: dict[str, Question] = {}
    for sources in grouped(decision.doubts):
        question = ask(sources, seen, study.protocol)
        for method in map(method_of, sources):
            if method is None:
                raise question
            asked[method] = question
    return with_questions(study, asked)


def with_questions(study: Study, asked: Mapping[str, Question]) -> Study:
    """It raises if no method is left."""
    messages = {**study.questions, **{method: question.message for method, question in asked.items()}}
    if asked and not set(study.originals) - {study.task.baseline, *messages}:
        raise joined(messages)
    return replace(study, questions=immutabledict(messages))


def with_common_refusals(run: Run, records: Mapping[str, Record]) -> Study:
    """A refusal that an option would answer, such as of another grid, is a question unless only a few files get it."""
    study = run.study
    asked = {}
    for method in study.answered().originals:
        own = {case.name: records[run.keys[case.name][method]] for case in study.cases if case.methods[method]}
        # An error that has rows was scored as a missing file, which shows that the reference is sound.
        open_ones = {case: one for case, one in own.items() if one.rows is not None and _has_remedies(one.error)}
        scored = sum(not record.error for record in own.values())
        if open_ones and not is_outvoted(len(open_ones), scored):
            asked[method] = _about(method, open_ones, own)
    return with_questions(study, asked)


def _has_remedies(error: str) -> bool:
    return isinstance(error, Message) and bool(error.remedies)


def _about(method: str, refused: Mapping[str, Record], records: Mapping[str, Record]) -> Question:
    """The commonest refusal stands for all. Only the answers that all its cases offer are kept, if there are any."""
    cause = mode(record.cause for record in refused.values())
    errors = {case: record.error for case, record in refused.items() if record.cause == cause}
    (case, first), *_ = errors.items()
    assert isinstance(first, Message)
    offered = [getattr(error, "remedies", ()) for error in errors.values()]
    common = [remedy for remedy in first.remedies if all(remedy in others for others in offered)]
    problem = f"{method} cannot be scored"
    if len(records) > 1:
        failed = [name for name, record in records.items() if record.error]
        problem += f" in {len(failed):,} of its {len(records):,} cases: {listed(failed, _EXAMPLES)}. In {case}"
    return Question(f"{problem}: {first.text}", "", common or [dict.fromkeys(remedy) for remedy in first.remedies])
