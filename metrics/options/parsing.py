"""From a value as it is passed or typed to its one frozen form, and back to text. A wrong one raises ValueError."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

# A structure is asked for by its label or by its name.
Key = int | str


class Unfit(ValueError):
    """Says why, where the example alone would not."""


_COLOUR = re.compile("#[0-9a-f]{6}", re.IGNORECASE)


def as_key(value: Any) -> Key:
    """A label, also when it is typed as text or as a colour, or else a name."""
    if isinstance(value, str) and _COLOUR.fullmatch(value.strip()):
        return stored_value(value)
    try:
        return int(value) if float(value).is_integer() else str(value)
    except (TypeError, ValueError):
        return str(value).strip()


def plain_name(name: str) -> str:
    """A name without case and separators, for matching. A plus sign and a decimal point are no separators."""
    return "".join(re.findall(r"[^\W_]|\+|(?<=\d)\.(?=\d)", name.casefold())) or name


def items(values: Any, separator: str = ",") -> list[Any]:
    if isinstance(values, str):
        return [part.strip() for part in values.split(separator) if part.strip()]
    return list(values) if isinstance(values, Iterable) else [values]


def entries(given: Any) -> list[tuple[Any, Any]]:
    """From a dictionary, from pairs, or from text like ``a=1; b=2``."""
    if isinstance(given, Mapping):
        return list(given.items())
    found = []
    for item in items(given, ";"):
        if isinstance(item, str) and "=" not in item:
            raise Unfit(f"{item} has no equals sign.")
        left, right = (side.strip() for side in item.split("=", 1)) if isinstance(item, str) else item
        found.append((left, right))
    return found


def number(value: Any, least: float = -math.inf, words: str = "finite") -> float:
    if isinstance(value, bool):
        raise Unfit("It must be a number.")
    if not (math.isfinite(parsed := float(value)) and parsed >= least):
        raise Unfit(f"It must be {words}.")
    return parsed


def distance(value: Any) -> float:
    return number(value, 0, "0 or more")


def positive(value: Any) -> float:
    return number(value, math.ulp(0), "positive")


def count(value: Any) -> int:
    if (parsed := number(value, 1, "1 or more")) != int(parsed):
        raise ValueError(value)
    return int(parsed)


def word(value: str) -> str:
    return value.strip().lower()


def words(values: Any) -> tuple[str, ...]:
    if not (found := tuple(dict.fromkeys(map(word, items(values))))):
        raise Unfit("Name at least one.")
    return found


def switch(value: Any) -> bool:
    return {True: True, False: False, "true": True, "false": False}[word(value) if isinstance(value, str) else value]


def one_of(*choices: str) -> Callable[[str], str]:
    return lambda value: choices[choices.index(word(value))]


def keys(values: Any) -> tuple[Key, ...]:
    return tuple(dict.fromkeys(map(as_key, items(values))))


def tolerances(given: Any) -> tuple[tuple[Key, float], ...]:
    return tuple((as_key(key), distance(value)) for key, value in entries(given))


def margins(given: Any) -> tuple[tuple[str, float], ...]:
    return tuple(
        (word(key), positive(value)) for key, value in entries(items(given) if isinstance(given, str) else given)
    )


def split_tolerance(given: Any) -> dict[str, Any]:
    """``{"liver": 5, "default": 1}``, or as text ``1,liver=5``, into the common tolerance and the others."""
    if isinstance(given, str) and "=" in given:
        given = {key or "default": value for key, _, value in (item.rpartition("=") for item in items(given))}
    if not isinstance(given, Mapping):
        return {"tolerance": given}
    others = {key: value for key, value in given.items() if key != "default"}
    return {"tolerance": given.get("default"), "tolerances": others}


def regions(given: Any) -> tuple[tuple[str, tuple[Key, ...]], ...]:
    def labels(parts: Any) -> tuple[Key, ...]:
        return keys(parts.replace("+", ",") if isinstance(parts, str) else parts)

    return tuple((str(name), labels(parts)) for name, parts in entries(given))


def mapping(given: Any) -> tuple[tuple[Key, Key], ...]:
    if isinstance(given, str):  # A name may hold a comma, so commas part only what has several equals signs.
        given = [one for item in items(given, ";") for one in (items(item) if item.count("=") > 1 else [item])]
    return tuple((as_key(old), as_key(new)) for old, new in entries(given))


def names(given: Any) -> tuple[tuple[int, str], ...]:
    return tuple((int(label), str(name)) for label, name in entries(given))


def aliases(given: Any) -> tuple[tuple[str, tuple[str, ...]], ...]:
    found = tuple((str(name), tuple(map(str, items(spellings)))) for name, spellings in entries(given))
    meanings: dict[str, str] = {}
    for name, spellings in found:
        for spelling in (name, *spellings):
            if meanings.setdefault(plain_name(spelling), name) != name:
                raise Unfit(f"{spelling} stands for both {meanings[plain_name(spelling)]} and {name}.")
    return found


def text(value: str) -> str:
    return value.strip()


def frames(given: Any) -> str | tuple[int, ...]:
    if isinstance(given, str) and word(given) == "all":
        return "all"
    return tuple(sorted({count(float(frame) + 1) - 1 for frame in items(given)}))


def threshold(value: Any) -> float | str:
    return value if value in ("otsu", "argmax") else number(value)


def stored_value(value: Any) -> int:
    written = word(str(value))
    return int(written.lstrip("#"), 16) if written.startswith(("#", "0x")) else int(written)


def spacing(sizes: Any) -> tuple[float, ...] | None:
    return tuple(map(positive, items(sizes))) or None


def channel_axis(axis: Any) -> int:
    return {0: 0, -1: -1, "first": 0, "last": -1}[axis]


def as_text(value: Any) -> str:
    """As it would be typed."""
    if isinstance(value, Mapping):
        value = tuple(value.items())
    if not isinstance(value, list | tuple):
        return f"{value:g}" if isinstance(value, float) else str(value)
    if value and isinstance(value[0], list | tuple):
        return "; ".join(f"{left}={as_text(right)}" for left, right in value)
    return ",".join(map(as_text, value))
