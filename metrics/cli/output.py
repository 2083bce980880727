"""Results go to standard output. Notes and progress go to standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..errors import prefixed, worded
from ..report.command import as_flags
from ..report.layouts import terminal
from ..report.parts import Part
from ..report.text import printable
from ..study.running.workers import Progress


def say(message: str) -> None:
    print(printable(worded(message, as_flags)), file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(prefixed("Note: ", note))


def say_questions(questions: Iterable[str]) -> None:
    for question in questions:
        say(prefixed("Question: ", question))


def paragraph(words: str) -> None:
    print(terminal.paragraph(words))


def show(parts: Iterable[Part], *, is_first: bool = False) -> None:
    """After a blank line, unless nothing has been printed yet."""
    if text := terminal.lay_out(parts):
        print(text if is_first else f"\n{text}")


@contextmanager
def progress_bar(doing: str, *, tells_done: bool = True) -> Iterator[Progress]:
    """With the time left, which does not count the cases that were done before."""
    from tqdm import tqdm

    bars: list[tqdm] = []

    def advance(done: int, total: int) -> None:
        if not bars:
            if done and tells_done:
                say(f"{done} of {total} cases are done already.")
            pause = 0.1 if sys.stderr.isatty() else 10
            bars.append(tqdm(desc=doing, total=total, initial=done, unit="case", mininterval=pause, delay=pause))
        bars[0].update(done - bars[0].n)

    try:
        yield advance
    finally:
        for bar in bars:
            bar.close()
