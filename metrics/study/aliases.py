"""Suggesting aliases for a study's structures. Nothing here applies them."""

from collections.abc import Iterable

import pandas

from ..case.suggestions import Seen, look_at, suggest
from ..errors import InputError
from ..kernels.pool import parallel_map
from ..options import Protocol
from .running.workers import Progress
from .study import CaseFiles, Study

_CASES_AT_ONCE = 4  # Progress is reported between these batches.


def suggested_aliases(study: Study, progress: Progress | None = None) -> pandas.DataFrame:
    """A table of the names that seem to mean one structure.

    A case that cannot be read suggests nothing. If none can be read, the first error is raised.
    """
    cases = [case for case in _first_frames(study.cases) if case.is_predicted]
    errors: list[InputError] = []

    def look(case: CaseFiles) -> Seen | None:
        predictions = {method: given["prediction"] for method, given in case.methods.items() if given}
        protocol = study.protocol.under(frame=case.frame)
        try:
            return look_at(case.shared["reference"], predictions, protocol, case.shared.get("image"))
        except InputError as error:
            errors.append(error)
            return None

    seen = []
    for first in range(0, len(cases), _CASES_AT_ONCE):
        if progress:
            progress(first, len(cases))
        seen += parallel_map(look, cases[first : first + _CASES_AT_ONCE])
    if errors and len(errors) == len(cases):
        raise errors[0]
    return suggest(filter(None, seen))


def _first_frames(cases: Iterable[CaseFiles]) -> list[CaseFiles]:
    """One case for each series, since all its time points have the same names."""
    firsts: dict[str, CaseFiles] = {}
    for case in cases:
        series = case.name if case.frame is None else case.attributes["series"]
        firsts.setdefault(series, case)
    return list(firsts.values())


def accepted(protocol: Protocol, rows: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The protocol's aliases, with these rows of a name and a further spelling added.

    A structure that has aliases already keeps its name, even where a row gives that as the further spelling.
    """
    aliases = {name: list(spellings) for name, spellings in protocol.aliases}
    rows = list(rows)
    renamed = {name: spelling for name, spelling in rows if spelling in aliases and name not in aliases}
    for name, spelling in rows:
        kept_name = renamed.get(name, name)
        if spelling == kept_name:
            further = [name]
        else:
            further = [spelling, *aliases.pop(spelling, [])]
        aliases.setdefault(kept_name, []).extend(further)
    return aliases
