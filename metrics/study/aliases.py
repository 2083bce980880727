"""Suggesting aliases for a study's structures. Nothing here applies them."""

from collections.abc import Iterable

import pandas

from ..case.suggestions import Seen, look_at, suggest
from ..errors import InputError
from ..kernels.pool import parallel_map
from ..options import Protocol
from .running.workers import Progress
from .study import CaseFiles, Study


def suggested_aliases(study: Study, progress: Progress | None = None) -> pandas.DataFrame:
    """A case that cannot be read suggests nothing. If none can, the first one's error is raised."""
    firsts = {case.attributes["series"] if case.frame is not None else case.name: case for case in study.cases[::-1]}
    cases = [case for case in reversed(firsts.values()) if case.is_predicted]
    errors: list[InputError] = []

    def look(case: CaseFiles) -> Seen | None:
        predictions = {method: given["prediction"] for method, given in case.methods.items() if given}
        try:
            return look_at(
                case.shared["reference"], predictions, study.protocol.under(frame=case.frame), case.shared.get("image")
            )
        except InputError as error:
            errors.append(error)
            return None

    seen = []
    for first in range(0, len(cases), 4):
        if progress:
            progress(first, len(cases))
        seen += parallel_map(look, cases[first : first + 4])
    if errors and len(errors) == len(cases):
        raise errors[0]
    return suggest(filter(None, seen))


def accepted(protocol: Protocol, rows: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The protocol's aliases, with these structures' further spellings. One that has a row already keeps its name."""
    aliases = {name: list(spellings) for name, spellings in protocol.aliases}
    rows = list(rows)
    renamed = {name: spelling for name, spelling in rows if spelling in aliases and name not in aliases}
    for name, spelling in rows:
        kept = renamed.get(name, name)
        further = aliases.pop(spelling, []) if spelling != kept else []
        aliases.setdefault(kept, []).extend([name if spelling == kept else spelling, *further])
    return aliases
