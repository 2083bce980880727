"""Handing out what was computed once, so that a caller who edits it changes no later answer."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import pandas

Value = TypeVar("Value")


class kept(Generic[Value]):
    """A property that is computed once, and of which each caller gets a copy of its own."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self._name = f"_kept_{compute.__name__}"
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        if self._name not in vars(instance):
            vars(instance)[self._name] = self._compute(instance)
        return own_copy(vars(instance)[self._name])


def own_copy(answer: Value) -> Value:
    """Of a table, a list or a dictionary. Records are frozen, and need none."""
    if isinstance(answer, pandas.DataFrame | pandas.Series | list | dict):
        return answer.copy()  # type: ignore[return-value]
    return answer
