"""Naming a study's raters, so that no human counts twice."""

from ...errors import InputError, listed
from ...io import files
from ...io.read import Source, is_path
from ..roles import Content
from .listing import list_source
from .methods import Methods, expanded, from_predictions, with_absolute_paths

MOST = 24  # Each two are scored both ways.


def _file_count(source: Source) -> int:
    if not is_path(source) or not files.place_of(source).is_dir():
        return 0
    return len(list_source(source, Content.LABELS, per_structure=False).items)


def with_raters(
    shared: dict[str, Source], given: Source, methods: Methods
) -> tuple[dict[str, Source], tuple[str, ...]]:
    """The shared inputs with the raters among them, and a remark on each rater that is judged as a method instead.

    If no reference was given, the rater with the most files is the reference.
    """
    if given is None or (isinstance(given, list | tuple | dict) and not given):
        return shared, ()
    raters = _by_name(given)
    if "reference" not in shared:
        shared = {"reference": max(raters.values(), key=_file_count)} | shared
    judged = {_identity(own["prediction"]) for own in methods.values() if own}
    seen = {_identity(shared["reference"])}
    kept = {}
    remarks = []
    for name, source in raters.items():
        identity = _identity(source)
        if identity in seen:
            continue
        seen.add(identity)
        if identity in judged:
            remarks.append(f"{name} is judged as a method, so it is not among the raters.")
        else:
            kept[name] = source
    _check_comparable(kept, methods)
    return shared | {f"raters {name}": source for name, source in kept.items()}, tuple(remarks)


def _by_name(given: Source) -> dict[str, Source]:
    """Raters are given and named as methods are."""
    as_methods = {name: with_absolute_paths(own) for name, own in from_predictions(given, unnamed="rater").items()}
    return {name: own["prediction"] for name, own in expanded(as_methods, []).items()}


def _identity(source: Source) -> object:
    """Equal for two inputs that are the same file or the same object in memory."""
    return source.resolve() if is_path(source) else id(source)


def _check_comparable(raters: dict[str, Source], methods: Methods) -> None:
    if not raters:
        raise InputError("The raters are the reference or the methods themselves.", "Give another human's labels.")
    if len(raters) > MOST:
        raise InputError(f"There are {len(raters)} raters, and at most {MOST} can be compared.")
    if both := raters.keys() & methods.keys():
        raise InputError(f"A rater and a method are both called {listed(both)}.", "Name each one, as in NAME=PATH.")
