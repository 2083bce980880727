"""Which of a study's cases count as one: as the user has said, or else as its files and their names say."""

from collections.abc import Hashable

import pandas

from ..cohort import units
from ..cohort.groups import find_attribute
from ..cohort.units import CASE, PREFIX, Basis, Sampling
from ..errors import InputError
from .study import CaseFiles, Study
from .tables import attributes

# Each side's roles, of which the first that a pair has stands for its subject.
_SIDES = (("fixed", "fixed_labels", "fixed_landmarks"), ("moving", "moving_labels", "moving_landmarks"))


def sampling_of(study: Study, per: str) -> Sampling:
    """``per`` is an attribute, `CASE`, `PREFIX`, or empty where nothing was chosen."""
    table = attributes(study)
    if not per:
        return units.by_attribute(table) or _evident(study) or Sampling()
    if per == CASE:
        return Sampling(basis=Basis.CHOICE)
    if per == PREFIX and PREFIX not in table:
        prefixes = units.prefixes(table.index)
        return Sampling(basis=Basis.CHOICE) if prefixes is None else units.chosen("subject", prefixes)
    name = find_attribute(per, list(table))
    return units.chosen(name, table[name])


def check_unit(study: Study, per: str) -> None:
    if sampling_of(study, per).units is None and per == PREFIX:
        raise InputError("The cases' names share no prefix that ends in a number.", "Give a table of the cases.")


def _evident(study: Study) -> Sampling | None:
    if not study.task.has_transforms:
        return units.by_names(pandas.Series({case.name: case.series for case in study.cases}))
    by_files = units.by_shared_subjects({case.name: _subjects_files(case) for case in study.cases})
    return by_files or units.by_shared_subjects({case.name: units.subjects_named(case.name) for case in study.cases})


def _subjects_files(pair: CaseFiles) -> set[Hashable]:
    each_side = (next(filter(None, map(pair.shared.get, roles)), None) for roles in _SIDES)
    return {path.resolve() for path in each_side if path}
