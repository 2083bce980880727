"""Telling the methods apart, and naming them: from the library's arguments, or from paths as they are typed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io import files, patterns, words
from ...io.read import Source, is_path
from ..roles import ROLES, Content, keyed
from .listing import fitting
from .names import words_of

Methods = dict[str, dict[str, Source]]


def _own_name(path: Path) -> str:
    """Of a pattern, the fixed words of its file's name if it has any, or else the folder in which it begins."""
    if not patterns.is_pattern(path):
        return files.stem(path)
    fixed = patterns.FIELD.sub("", files.stem(path)).replace("*", "").strip("_-. ")
    return fixed if set(words_of(fixed)) - words.LABELS else patterns.root_of(path).name


def _methods_in(pattern: Path, shared: Sequence[Path]) -> set[str]:
    """Of the files that are not given as the references or the scans."""
    root = patterns.root_of(pattern)
    taken = {path for one in shared if patterns.is_pattern(one) for path, _ in fitting(one)}
    taken |= {one for one in shared if not root.is_relative_to(one)}
    return {fields["method"] for path, fields in fitting(pattern) if taken.isdisjoint((path, *path.parents))}


def expanded(methods: Methods, shared: Sequence[Path]) -> Methods:
    """A pattern with ``{method}`` stands for one method for each text that fits there."""
    found: Methods = {}
    for name, given in methods.items():
        open_ones = {
            role: path for role, path in given.items() if is_path(path) and "method" in patterns.fields_of(path)
        }
        texts = sorted({text for path in open_ones.values() for text in _methods_in(path, shared)})
        if open_ones and not texts:
            raise InputError(f"No file fits the pattern {next(iter(open_ones.values()))}.")
        for text in texts or [name]:
            if (own := files.stem(Path(text)) if texts else name) in found:
                raise InputError(f"Two methods are called {own}.", fix="Name each one, as in NAME=PATH.")
            found[own] = given | {role: patterns.filled(path, {"method": text}) for role, path in open_ones.items()}
    return found


def names_for(paths: Sequence[Path]) -> list[str]:
    """Their files' names, or else those of the nearest folders that differ."""
    spellings = [list(map(_own_name, paths))]
    spellings += [list(folders) for folders in zip(*(path.parts[::-1] for path in paths), strict=False)]
    spellings.append([f"{files.stem(path)} {number}" for number, path in enumerate(paths, 1)])
    return next(names for names in spellings if len(set(names)) == len(paths))


def _is_whole_case(item: Source) -> bool:
    """Whether an item of a list is a prediction, and not a row of an array that is written as lists."""
    return is_path(item) or not (isinstance(item, list | tuple) or np.isscalar(item) or getattr(item, "ndim", 2) < 2)


def from_predictions(predictions: Source, noun: str = "prediction") -> Methods:
    """From one prediction, a list or a dictionary."""
    if isinstance(predictions, Mapping):
        return {str(method): {"prediction": source} for method, source in predictions.items()}
    is_list = isinstance(predictions, list | tuple) and all(map(_is_whole_case, predictions))
    given = predictions if is_list else [predictions]
    if all(map(is_path, given)):
        names = names_for([files.as_path(path) for path in given])
    else:
        names = [f"{noun} {number}" for number in range(1, len(given) + 1)] if is_list else [noun]
    return {name: {"prediction": source} for name, source in zip(names, given, strict=True)}


def from_results(given: Mapping[str, Source]) -> Methods:
    """A registration's, by role. What is not in a dictionary belongs to one method, which is called by its file."""

    def steps(source: Source) -> Sequence[Source]:
        if is_path(source):
            return _split_chain(files.as_path(source))
        return source if isinstance(source, list | tuple) else [source]

    given = {role: source for role, source in given.items() if source is not None}
    first: Source = next(
        (step for source in given.values() if not isinstance(source, Mapping) for step in steps(source)), None
    )
    name = files.stem(files.as_path(first)) if is_path(first) else "after"
    methods: Methods = {}
    for role, sources in given.items():
        for method, source in (sources if isinstance(sources, Mapping) else {name: sources}).items():
            own = steps(source) if ROLES[role].content is Content.TRANSFORM or not is_path(source) else [source]
            methods.setdefault(str(method), {}).update(keyed(ROLES[role], own))
    return methods


def _split_chain(path: Path) -> list[Path]:
    """``A+B``, unless a path that exists has the plus sign in it."""
    if path.exists() or (patterns.is_pattern(path) and patterns.matches(path)):
        return [path]
    typed = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path  # That folder may have one too.
    return [files.as_path(part) for part in str(typed).split("+")]


def _split_name(argument: str) -> tuple[str, Path]:
    """``NAME=PATH``, unless a path that exists has the equals sign in it."""
    splits = [(argument[:at], argument[at + 1 :]) for at, sign in enumerate(argument) if at and sign == "="]
    if not splits or files.as_path(argument).exists():
        return "", files.as_path(argument)
    name, path = next((one for one in splits if one[1] and files.place_of(files.as_path(one[1])).exists()), splits[0])
    return name, files.as_path(path)


def raters_from_text(typed: Sequence[str]) -> dict[str, Path]:
    return {name: given["prediction"] for name, given in from_text({"prediction": typed}).items()}


def from_text(arguments: Mapping[str, Sequence[str]]) -> Methods:
    """From each role's paths, perhaps as ``NAME=PATH``. Unnamed ones of a later role follow the first one's names."""
    methods: Methods = {}
    for role, typed in arguments.items():
        given = [_split_name(argument) for argument in typed]
        automatic = iter(names_for([path for name, path in given if not name]))
        names = [name or next(automatic) for name, _ in given]
        if len(set(names)) < len(names):
            raise InputError("Two methods have the same name.", fix="Name each one, as in NAME=PATH.")
        if len(given) == len(methods) and not any(name for name, _ in given):
            names = list(methods)
        for name, (_, path) in zip(names, given, strict=True):
            steps = _split_chain(path) if ROLES[role].content is Content.TRANSFORM else [path]
            methods.setdefault(name, {}).update(keyed(ROLES[role], steps))
    return methods
