"""Naming a study's raters, so that no human counts twice."""

from ..errors import InputError, listed
from ..io import files
from ..io.read import Source, is_path
from .methods import Methods, expanded, from_predictions

MOST = 24  # Each two are scored both ways.


def with_raters(
    shared: dict[str, Source], given: Source, methods: Methods
) -> tuple[dict[str, Source], tuple[str, ...]]:
    """With a remark on any that is a method. Without a reference, the first rater is that."""
    if given is None or (isinstance(given, list | tuple | dict) and not given):
        return shared, ()
    named = from_predictions(given, "rater").items()
    resolved = {
        name: {key: files.as_path(one) if is_path(one) else one for key, one in source.items()}
        for name, source in named
    }
    raters = {name: one["prediction"] for name, one in expanded(resolved, []).items()}
    shared = {"reference": next(iter(raters.values()))} | shared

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
