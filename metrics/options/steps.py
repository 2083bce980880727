"""The names of the steps that clean a prediction."""

from typing import Any

from . import parsing

LARGEST_COMPONENT, FILL_HOLES, MIN_SIZE = "largest-component", "fill-holes", "min-size"
_MOST = 12  # Each step scores every method again.


def parts_of(step: str) -> list[tuple[str, float]]:
    """The names and sizes in a step, which may be a chain such as ``min-size=0.5+fill-holes``."""
    parts = []
    for part in step.split("+"):
        name, _, size = (parsing.word(words) for words in part.partition("="))
        name = name.replace("_", "-")
        if name not in (LARGEST_COMPONENT, FILL_HOLES, MIN_SIZE) or bool(size) != (name == MIN_SIZE):
            raise parsing.Unfit(f"The steps are {LARGEST_COMPONENT}, {FILL_HOLES} and {MIN_SIZE}=ML.")
        parts.append((name, parsing.positive(size.removesuffix("ml")) if size else 0.0))
    return parts


def steps(given: Any) -> tuple[str, ...]:
    """Each in its one spelling."""

    def spelt(name: str, size: float) -> str:
        return f"{name}={size:.12f}".rstrip("0").removesuffix(".") if size else name

    found = tuple(dict.fromkeys("+".join(spelt(*part) for part in parts_of(step)) for step in parsing.items(given)))
    if len(found) > _MOST:
        raise parsing.Unfit(f"At most {_MOST} steps can be tried at once.")
    return found
