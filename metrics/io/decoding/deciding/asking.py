"""From a doubt to a question. An answer is offered only after deciding again under it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ....errors import InputError, Question, Remedy, listed
from ....options import OPTIONS, Protocol
from ..evidence import Evidence
from ..reading import capitalised, method_of, title_of
from .pool import Doubt, Pool
from .setting import ANY_LEVEL
from .sources import Decision, Seen, decide

_EXAMPLES = 3  # Files.


def ask(
    sources: Sequence[str],
    cases: Sequence[Seen],
    protocol: Protocol,
    *,
    expects_logits: bool = False,
    noun: str = "files",
) -> Question:
    """One question for sources that are in doubt for one reason. It offers only answers that were tried."""
    before = decide(cases, protocol, expects_logits=expects_logits)
    doubt = before.doubts[sources[0]]

    def serves(remedy: Remedy) -> bool:
        """Whether an answer settles this doubt, and changes nothing for the sources that were settled before."""
        with suppress(InputError):
            after = decide(cases, protocol.under(**remedy), expects_logits=expects_logits)
            is_settled = all(
                source not in after.doubts or after.doubts[source].what != doubt.what for source in sources
            )
            return is_settled and all(_is_as_before(source, cases, before, after) for source in before.readings)
        return False

    remedies = []
    for remedy in doubt.remedies:
        changes_the_evidence = {"ignore", "frames"} & remedy.keys()
        if None in remedy.values() or changes_the_evidence or serves(remedy):
            remedies.append(remedy)
        elif (own := _for_methods(remedy, sources, protocol)) and serves(own):
            remedies.append(own)
    files = [file for source in sources for file in before.doubts[source].files]
    total = sum(len(case.get(source, ())) for case in cases for source in sources)
    fix = doubt.fix
    are_others_cut = any(reading.level is not None and method_of(source) for source, reading in before.readings.items())
    if ANY_LEVEL in remedies and are_others_cut:
        fix += " A level for all methods would cut the others too."
        remedies.append({"by_method": None})
    return Question(_problem(doubt, sources, files, total, noun), fix, remedies)


def _is_as_before(source: str, cases: Sequence[Seen], before: Decision, after: Decision) -> bool:
    """Whether all of a source's files get the same scores under both decisions."""
    if source not in after.readings:
        return False
    old = before.readings[source]
    new = after.readings[source]
    return all(old.effect_on(file) == new.effect_on(file) for case in cases for file in case.get(source, ()))


def _for_methods(remedy: Remedy, sources: Sequence[str], protocol: Protocol) -> Remedy | None:
    """The same answer for these methods alone, beside all that was given for single methods."""
    methods = [method for source in sources if (method := method_of(source)) is not None]
    if len(methods) < len(sources) or not all(OPTIONS[name].by_method for name in remedy):
        return None
    by_method = {method: dict(options) for method, options in protocol.by_method}
    return {"by_method": by_method | {method: by_method.get(method, {}) | dict(remedy) for method in methods}}


def _problem(doubt: Doubt, sources: Sequence[str], files: Sequence[Evidence], total: int, noun: str) -> str:
    """The sentence that says which of the sources' ``total`` files hold what is in doubt."""
    whose = listed(map(title_of, sources))
    if len(files) > 1:
        problem = f"{_share(len(files), total)} {noun} of {whose} hold {doubt.what}{_examples(files)}."
    else:
        problem = f"{_subject(files, whose)} holds {doubt.what}."
    if doubt.asks_for_a_level and files:
        pool = Pool(files)
        problem += f" The values run from {pool.low:.4g} to {pool.high:.4g}."
    return problem


def _share(count: int, total: int) -> str:
    if count == total:
        return f"All {count:,}"
    return f"{count:,} of the {total:,}"


def _is_file_name(name: str) -> bool:
    """An array in memory is called by its role, which has no ending."""
    return "." in name


def _examples(files: Sequence[Evidence]) -> str:
    names = sorted({file.name for file in files})
    if _is_file_name(names[0]):
        return f": {listed(names, _EXAMPLES)}"
    return ""


def _subject(files: Sequence[Evidence], whose: str) -> str:
    """What to call at most one file: by its name and its source, unless either says it all."""
    if not files or not _is_file_name(files[0].name):
        return capitalised(whose)
    name = files[0].name
    if name.startswith(f"{whose}."):
        return name
    return f"{name} ({whose})"


def grouped(doubts: Mapping[str, Doubt]) -> list[list[str]]:
    """The sources that are in doubt, grouped by the reason, so that each group is asked about once."""
    groups: dict[tuple[str, str], list[str]] = {}
    for source, doubt in doubts.items():
        groups.setdefault((doubt.what, doubt.fix), []).append(source)
    return list(groups.values())
