"""Which of a study's cases count as one: as the user has said, or else as its files and their names say."""

from collections.abc import Hashable
from dataclasses import replace

import pandas

from ..cohort import units
from ..cohort.groups import find_attribute
from ..cohort.units import CASE, PREFIX, Basis, Sampling
from ..errors import InputError
from ..options.parsing import plain_name
from .study import CaseFiles, Study
from .tables import attributes

# Each side's roles, of which the first that a pair has stands for its subject.
_SIDES = (("fixed", "fixed_labels", "fixed_landmarks"), ("moving", "moving_labels", "moving_landmarks"))


def sampling_of(study: Study, per: str) -> Sampling:
    """``per`` is an attribute, a word in the cases' names, `CASE` or `PREFIX`. It is empty where nothing was chosen."""
    table = attributes(study)
    if not per:
        return units.by_attribute(table) or _evident(study) or Sampling()
    if per == CASE:
        return Sampling(basis=Basis.CHOICE)
    if per == PREFIX and PREFIX not in table:
        prefixes = units.prefixes(table.index)
        return Sampling(basis=Basis.CHOICE) if prefixes is None else units.chosen("subject", prefixes)
    if plain_name(per) not in map(plain_name, table) and (by_word := _by_word(study, per)):
        return by_word
    name = find_attribute(per, list(table))
    return units.chosen(name, table[name])


def check_unit(study: Study, per: str) -> None:
    if sampling_of(study, per).units is None and per == PREFIX:
        raise InputError("The cases' names share no prefix that ends in a number.", "Give a table of the cases.")


def _by_word(study: Study, word: str) -> Sampling | None:
    """Where the names already give that unit, they also keep two sites' patient 1 apart."""
    evident = _evident(study)
    if evident and evident.name == word:
        return replace(evident, basis=Basis.CHOICE)
    numbers = units.numbers_after(word, [case.name for case in study.cases])
    return None if numbers is None else units.chosen(word, numbers)


def _evident(study: Study) -> Sampling | None:
    if not study.task.has_transforms:
        return units.by_names(pandas.Series({case.name: case.series for case in study.cases}))
    by_files = units.by_shared_subjects({case.name: _subjects_files(case) for case in study.cases})
    return by_files or units.by_shared_subjects({case.name: units.subjects_named(case.name) for case in study.cases})


def _subjects_files(pair: CaseFiles) -> set[Hashable]:
    each_side = (next(filter(None, map(pair.shared.get, roles)), None) for roles in _SIDES)
    return {path.resolve() for path in each_side if path}
