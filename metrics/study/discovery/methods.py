"""Telling the methods apart, and naming them: from the library's arguments, or from paths as they are typed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...io import files, patterns, words
from ...io.read import Source, is_path
from ...options.runs import run_name
from ..roles import ROLES, Content, keyed
from ..tasks import REGISTRATION, SEGMENTATION
from .listing import fitting
from .names import words_of

Methods = dict[str, dict[str, Source]]
_SEED_FIELD = re.compile(r"((?<![a-z])(seed|run|fold|s)[_=-]?)?\{seed\}", re.IGNORECASE)  # With its word.


def with_absolute_paths(given: Mapping[str, Source]) -> dict[str, Source]:
    return {key: files.as_path(source) if is_path(source) else source for key, source in given.items()}


def _own_name(path: Path) -> str:
    """A file's stem. A pattern goes by the fixed words of its runs' folder or of its file's name, or else by the
    folder it begins in."""
    if not patterns.is_pattern(path):
        return files.stem(path)
    root = patterns.root_of(path)
    with_seed = [part for part in path.relative_to(root).parts[:-1] if "{seed}" in part]
    for part in (*with_seed, files.stem(path)):
        fixed = patterns.FIELD.sub("", _SEED_FIELD.sub("", part)).replace("*", "").strip("_-. ")
        if set(words_of(fixed)) - words.LABELS:
            return fixed
    return root.name


def _texts_in(pattern: Path, field: str, shared: Sequence[Path]) -> set[str]:
    """The texts that fit a field of a pattern, among the files that are not given as references or scans."""
    root = patterns.root_of(pattern)
    taken = {path for source in shared if patterns.is_pattern(source) for path, _ in fitting(source)}
    taken |= {source for source in shared if not root.is_relative_to(source)}
    return {fields[field] for path, fields in fitting(pattern) if taken.isdisjoint((path, *path.parents))}


def expanded(methods: Methods, shared: Sequence[Path]) -> Methods:
    """Each text that fits a pattern's ``{method}`` is a method, and each that fits ``{seed}`` one of its runs."""
    found: Methods = {}
    for name, given in methods.items():
        for method, of_method in _each_text("method", given, shared):
            for seed, of_run in _each_text("seed", of_method, shared):
                own_name = run_name(method or name, seed) if seed else method or name
                if own_name in found:
                    raise InputError(f"Two methods are called {own_name}.", fix="Name each one, as in NAME=PATH.")
                found[own_name] = of_run
    return found


def _each_text(field: str, given: dict[str, Source], shared: Sequence[Path]) -> Iterator[tuple[str, dict[str, Source]]]:
    """Each text that fits the field, and the inputs with it filled in. Without it, they come once as they are."""
    unfilled = {key: path for key, path in given.items() if is_path(path) and field in patterns.fields_of(path)}
    if not unfilled:
        yield "", dict(given)
        return
    texts = {text for pattern in unfilled.values() for text in _texts_in(pattern, field, shared)}
    if not texts:
        raise InputError(f"No file fits the pattern {next(iter(unfilled.values()))}.")
    for text in sorted(texts):
        filled = {key: patterns.filled(pattern, {field: text}) for key, pattern in unfilled.items()}
        yield files.stem(Path(text)), given | filled


def names_for(paths: Sequence[Path]) -> list[str]:
    """A different name for each path: its file's, or else that of the nearest folder in which they all differ."""
    own_names = list(map(_own_name, paths))
    levels = zip(*(path.parts[::-1] for path in paths), strict=False)
    for names in (own_names, *levels):
        if len(set(names)) == len(paths):
            return list(names)
    return [f"{files.stem(path)} {number}" for number, path in enumerate(paths, 1)]


def _is_whole_case(item: Source) -> bool:
    """Whether an item of a list is a prediction, and not a row of an array that is written as lists."""
    return is_path(item) or not (isinstance(item, list | tuple) or np.isscalar(item) or getattr(item, "ndim", 2) < 2)


def from_predictions(predictions: Source, *, unnamed: str = SEGMENTATION.unnamed_method) -> Methods:
    """The methods in one prediction, a list or a dictionary. Arrays, which have no name, are called ``unnamed``."""
    if isinstance(predictions, Mapping):
        return {str(method): {"prediction": source} for method, source in predictions.items()}
    is_list = isinstance(predictions, list | tuple) and all(map(_is_whole_case, predictions))
    given = predictions if is_list else [predictions]
    if all(map(is_path, given)):
        names = names_for([files.as_path(path) for path in given])
    elif is_list:
        names = [f"{unnamed} {number}" for number in range(1, len(given) + 1)]
    else:
        names = [unnamed]
    return {name: {"prediction": source} for name, source in zip(names, given, strict=True)}


def from_results(given: Mapping[str, Source]) -> Methods:
    """The methods in a registration's results, which are given by role.

    A role may have a dictionary by method. All that is not in one belongs to a single method, named after its file.
    """
    given = {role: source for role, source in given.items() if source is not None}
    unnamed = (step for source in given.values() if not isinstance(source, Mapping) for step in _steps(source))
    first: Source = next(unnamed, None)
    name = files.stem(files.as_path(first)) if is_path(first) else REGISTRATION.unnamed_method
    methods: Methods = {}
    for key, by_method in given.items():
        role = ROLES[key]
        if not isinstance(by_method, Mapping):
            by_method = {name: by_method}
        for method, source in by_method.items():
            if is_path(source) and role.content is not Content.TRANSFORM:
                steps: Sequence[Source] = [source]
            else:
                steps = _steps(source)
            methods.setdefault(str(method), {}).update(keyed(role, steps))
    return methods


def _steps(source: Source) -> Sequence[Source]:
    """The steps of a chain, which is given as a list or as ``A+B``."""
    if is_path(source):
        return _split_chain(files.as_path(source))
    if isinstance(source, list | tuple):
        return source
    return [source]


def _split_chain(path: Path) -> list[Path]:
    """Split ``A+B``, unless a path that exists has the plus sign in it."""
    if path.exists() or (patterns.is_pattern(path) and patterns.matches(path)):
        return [path]
    if path.is_relative_to(Path.cwd()):  # The working folder's name may have a plus sign too.
        path = path.relative_to(Path.cwd())
    return [files.as_path(part) for part in str(path).split("+")]


class _Typed(NamedTuple):
    """A path as it was typed. ``name`` is empty if none was given."""

    name: str
    path: Path


def _split_name(argument: str) -> _Typed:
    """Split ``NAME=PATH``, unless a path that exists has the equals sign in it. A name may have one too."""
    splits = [(argument[:at], argument[at + 1 :]) for at, sign in enumerate(argument) if at and sign == "="]
    if not splits or files.as_path(argument).exists():
        return _Typed("", files.as_path(argument))
    existing = ((name, path) for name, path in splits if path and files.place_of(files.as_path(path)).exists())
    name, path = next(existing, splits[0])
    return _Typed(name, files.as_path(path))


def raters_from_text(typed: Sequence[str]) -> dict[str, Path]:
    return {name: given["prediction"] for name, given in from_text({"prediction": typed}).items()}


def from_text(arguments: Mapping[str, Sequence[str]]) -> Methods:
    """The methods in each role's typed paths, which may be written ``NAME=PATH``.

    If a later role has one unnamed path for each method so far, they belong to those methods in order.
    """
    methods: Methods = {}
    for key, texts in arguments.items():
        role = ROLES[key]
        typed = [_split_name(text) for text in texts]
        automatic = iter(names_for([one.path for one in typed if not one.name]))
        names = [one.name or next(automatic) for one in typed]
        if len(set(names)) < len(names):
            raise InputError("Two methods have the same name.", fix="Name each one, as in NAME=PATH.")
        if len(typed) == len(methods) and not any(one.name for one in typed):
            names = list(methods)
        for name, one in zip(names, typed, strict=True):
            steps = _split_chain(one.path) if role.content is Content.TRANSFORM else [one.path]
            methods.setdefault(name, {}).update(keyed(role, steps))
    return methods
