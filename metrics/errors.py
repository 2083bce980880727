"""What segsight tells its user. A message's ways out are data, which each interface words for itself."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Self

# One way out: the options or inputs to set, each with its value, or with None where only the user knows it.
Remedy = Mapping[str, Any]
Style = Callable[[Remedy], str]


def as_keywords(remedy: Remedy) -> str:
    return ", ".join(f"{name}={'...' if value is None else repr(value)}" for name, value in remedy.items())


def _with_remedies(text: str, remedies: Sequence[Remedy], style: Style | None) -> str:
    if not (remedies and style):
        return text
    return f"{text.removesuffix('.')} ({' or '.join(dict.fromkeys(map(style, remedies)))})."


class MessageKind(StrEnum):
    """What a message is about, where code acts on that. No code tells one by its words."""

    FILES_CHANGED = "files changed"
    UNUSABLE_RATER = "unusable rater"
    CASES_LEFT_OUT = "cases left out"
    CASES_FILTERED = "cases filtered"
    GUESSED_SPACING = "guessed spacing"
    NAMES_ITS_METHOD = "names its method"


class Message(str):
    """A note or an error's text. As a string, it ends in the library's keywords for its ``remedies``."""

    text: str
    remedies: tuple[Remedy, ...]
    kind: MessageKind | None

    def __new__(cls, text: str, *remedies: Remedy, kind: MessageKind | None = None) -> Self:
        message = super().__new__(cls, _with_remedies(text, remedies, as_keywords))
        message.text = text
        message.remedies = remedies
        message.kind = kind
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.text, *self.remedies


def worded(message: str, style: Style | None = None) -> str:
    """With its remedies in an interface's style. A file names no interface, and has no style."""
    return _with_remedies(message.text, message.remedies, style) if isinstance(message, Message) else message


def kind_of(message: str) -> MessageKind | None:
    return getattr(message, "kind", None)


def of_kind(kind: MessageKind, message: str) -> Message:
    return Message(worded(message), *getattr(message, "remedies", ()), kind=kind)


def prefixed(prefix: str, message: str) -> str:
    if not isinstance(message, Message):
        return prefix + message
    return Message(prefix + message.text, *message.remedies, kind=message.kind)


class InputError(ValueError):
    """Input that cannot be scored as it is.

    ``problem`` says what is wrong and ``fix`` the way out. Where options are the way out, each of the ``remedies``
    is a dictionary of keywords that would serve, with None for a value that only you know. Errors that differ only in
    their files and numbers have the same ``cause``.
    """

    def __init__(self, problem: str, fix: str = "", remedies: Sequence[Remedy] = ()) -> None:
        super().__init__(problem, fix, remedies)
        self.problem = problem
        self.fix = Message(fix, *remedies)
        self.remedies = tuple(remedies)
        self.cause = _place_of_raising() + fix

    @property
    def message(self) -> Message:
        separator = "" if self.problem.endswith("\n") else " "
        return Message(f"{self.problem}{separator}{self.fix.text}".strip(), *self.remedies)

    @property
    def messages(self) -> list[str]:
        return [self.message]

    def is_remedied_by(self, option: str) -> bool:
        return any(option in remedy for remedy in self.remedies)

    def __str__(self) -> str:
        return "\n".join(self.messages)


class Question(InputError):
    """Sound files whose meaning or pairing is open. Their method has no scores until it is answered.

    Where it leaves a cohort without any method, ``of_methods`` has each one's own question.
    """

    of_methods: Mapping[str, str] = MappingProxyType({})

    @property
    def messages(self) -> list[str]:
        """Each with its own answers."""
        return list(dict.fromkeys(self.of_methods.values())) or [self.message]


class FilesChanged(InputError):
    """The files of these ``cases`` are no longer the ones that were scored, so they cannot stand for those scores."""

    def __init__(self, cases: Sequence[str], fix: str = "Score them again.") -> None:
        super().__init__(f"The files of {listed(cases)} have changed or moved since they were scored.", fix)
        self.args = (cases, fix)  # From which it is unpickled.
        self.cases = tuple(cases)


class CasesLeftOut(UserWarning):
    """An answer lacks some cases, whose files could not be read again as they were scored."""


def joined(of_methods: Mapping[str, str]) -> Question:
    """The methods' questions as one, with all their answers."""
    distinct = list(dict.fromkeys(of_methods.values()))
    remedies = [remedy for one in distinct for remedy in getattr(one, "remedies", ())]
    question = Question("\n".join(map(worded, distinct)), "", remedies)
    question.of_methods = dict(of_methods)
    return question


def _place_of_raising() -> str:
    frame = inspect.currentframe()
    raiser = frame and frame.f_back and frame.f_back.f_back
    return f"{raiser.f_code.co_qualname}:{raiser.f_lineno} " if raiser else ""


def unreadable(role: str, error: InputError | MemoryError) -> InputError:
    """With the side that it is about, since a case's files often have one name."""
    if isinstance(error, MemoryError):
        return InputError(f"{role} does not fit in this computer's memory.")
    if isinstance(error, Question):  # It says whose files it is about.
        return error
    named = InputError(f"{role} cannot be read: {error.problem}", error.fix.text, error.remedies)
    named.cause = error.cause
    return named


def listed(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 or noun.endswith("ies") else f"{count:,} {noun}s"
