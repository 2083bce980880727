"""``segsight pairs``"""

from argparse import Namespace

from ..errors import worded
from ..report import pairing, text
from ..study.running.readings import preview
from . import inputs
from .output import say_notes, say_questions


def run(options: Namespace) -> int:
    study = inputs.segmentations(options)
    print(text.plain(pairing.case_cells(study)))
    if study.unused:
        print(f"\n{text.plain(pairing.unused_cells(study))}")
    sample = preview(study)
    if lines := pairing.reading_lines(study, sample):
        print("", *map(text.printable, map(worded, lines)), sep="\n")
    say_notes(note for note in study.notes if note not in study.open_questions)
    say_questions([*study.open_questions, *(question.message for question in sample.questions)])
    return 0
