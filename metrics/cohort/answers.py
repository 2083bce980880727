"""The one cache of what is derived from a cohort's scores. An answer lasts as long as what it was asked of."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from cachetools import LRUCache, cached

from ..copies import own_copy

Value = TypeVar("Value")
_Arguments = ParamSpec("_Arguments")
_MOST = 128


class Answers:
    """Two threads that ask the same wait for one computation."""

    def __init__(self) -> None:
        keep = cached(LRUCache(_MOST), key=lambda question, compute: question, condition=threading.Condition())
        self._get = keep(lambda question, compute: compute())

    def get(self, question: Hashable, compute: Callable[[], Value]) -> Value:
        return own_copy(self._get(question, compute))

    def __contains__(self, question: Hashable) -> bool:
        return question in (self._get.cache or ())


class _Answering(Protocol):
    @property
    def answers(self) -> Answers: ...


_Asked = TypeVar("_Asked", bound=_Answering)


def answered_once(
    compute: Callable[Concatenate[_Asked, _Arguments], Value],
) -> Callable[Concatenate[_Asked, _Arguments], Value]:
    """For a function of a cohort, or of its values, whose other arguments can be hashed."""

    @wraps(compute)
    def answer(asked: _Asked, /, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Value:
        question = (compute, arguments, tuple(keywords.items()))
        return asked.answers.get(question, lambda: compute(asked, *arguments, **keywords))

    return answer
