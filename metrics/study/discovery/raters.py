"""Naming a study's raters, so that no human counts twice."""

from ...errors import InputError, listed
from ...io import files
from ...io.read import Source, is_path
from ..roles import Content
from .listing import list_source
from .methods import Methods, expanded, from_predictions

MOST = 24  # Each two are scored both ways.


def _file_count(source: Source) -> int:
    if not is_path(source) or not files.place_of(source).is_dir():
        return 0
    return len(list_source(source, Content.LABELS, per_structure=False).items)


def with_raters(
    shared: dict[str, Source], given: Source, methods: Methods
) -> tuple[dict[str, Source], tuple[str, ...]]:
    """With a remark on any that is a method. Without a reference, the rater with the most files is that."""
    if given is None or (isinstance(given, list | tuple | dict) and not given):
        return shared, ()
    named = from_predictions(given, "rater").items()
    resolved = {
        name: {key: files.as_path(one) if is_path(one) else one for key, one in source.items()}
        for name, source in named
    }
    raters = {name: one["prediction"] for name, one in expanded(resolved, []).items()}
    if "reference" not in shared:
        shared = {"reference": max(raters.values(), key=_file_count)} | shared

    def identity(source: Source) -> object:
        return source.resolve() if is_path(source) else id(source)

    judged = {identity(one["prediction"]) for one in methods.values() if one}
    seen, kept, remarks = {identity(shared["reference"])}, {}, []
    for name, source in raters.items():
        if identity(source) in seen:
            continue
        seen.add(identity(source))
        if identity(source) in judged:
            remarks.append(f"{name} is judged as a method, so it is not among the raters.")
        else:
            kept[name] = source
    if not kept:
        raise InputError("The raters are the reference or the methods themselves.", "Give another human's labels.")
    if len(kept) > MOST:
        raise InputError(f"There are {len(kept)} raters, and at most {MOST} can be compared.")
    if both := kept.keys() & methods.keys():
        raise InputError(f"A rater and a method are both called {listed(both)}.", "Name each one, as in NAME=PATH.")
    return shared | {f"raters {name}": source for name, source in kept.items()}, tuple(remarks)
