"""The values of the options that say how files are read and scored."""

import difflib
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from ..errors import InputError
from . import parsing
from .declarations import OPTIONS, Group, Option
from .runs import method_of_run

# No one passes these. The first comes with the tolerance, and only results of formats 1 and 2 have the second.
# The others belong to a study of series, to one case and to one method.
_DERIVED = {
    "tolerances": Option(Group.SCORING, "Tolerances", "", parsing.tolerances, "2,liver=5", (), name="tolerances"),
    "binary": Option(Group.READING, "1 and 255 are one structure", "", parsing.switch, name="binary"),
    "has_flat_frames": Option(Group.READING, "The third axis is time", "", parsing.switch, name="has_flat_frames"),
    "frame": Option(Group.READING, "The time point that is read", "", int, name="frame"),
    "step": Option(Group.READING, "The step that cleans the prediction", "", str, name="step"),
}
_FIELDS = {name: option for name, option in OPTIONS.items() if option.group is not Group.COHORT} | _DERIVED
_DEFAULTS = {name: option.default for name, option in _FIELDS.items()}
_ALWAYS_RECORDED = ("metrics", "convention", "tolerance")


def find_option(name: str, known: Iterable[Option]) -> Option:
    """By its name or its flag's."""
    spellings = {spelt: option for option in known for spelt in (option.flag, option.name) if spelt}
    if option := spellings.get(name.replace("-", "_")):
        return option
    close = difflib.get_close_matches(name, spellings, n=1)
    if name in OPTIONS or not close:
        raise InputError(f"There is no option {name} here.", fix=f"Choose from {', '.join(spellings)}.")
    raise InputError(f"There is no option {name}.", fix=f"Did you mean {close[0]}?")


def parse_options(given: Mapping[str, Any], known: Iterable[Option]) -> dict[str, Any]:
    """Each value in its frozen form, under its option's name. None stands for the default."""
    known, parsed = list(known), {}
    for name, value in given.items():
        option = find_option(name, known)
        parse = _by_method if option.name == "by_method" else option.parse
        try:
            parsed[option.name] = option.default if value is None else parse(value)
        except InputError:
            raise
        except (TypeError, ValueError, KeyError, AttributeError) as error:
            fix = "Give True or False." if option.is_switch else f"Write it like {option.example}."
            fix = f"Choose from {', '.join(option.choices)}." if option.choices else fix
            fix = f"{error} {fix}" if isinstance(error, parsing.Unfit) else fix
            raise InputError(f"{value!r} is not a valid {option.name.replace('_', ' ')}.", fix=fix) from None
    return parsed


def _by_method(given: Any) -> tuple[tuple[str, tuple[tuple[str, Any], ...]], ...]:
    """From dictionaries, from their JSON, or from text like ``unet:threshold=0.3; swin:resample=true``."""
    if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
        given = json.loads(given)
    methods: dict[str, dict[str, Any]] = {}
    for target, value in parsing.entries(given):
        if isinstance(given, str):
            method, name = target.rsplit(":", 1)
            methods.setdefault(method, {})[name] = value
        else:
            methods[str(target)] = dict(parsing.entries(value))
    known = [option for option in OPTIONS.values() if option.by_method]
    parsed = {method: parse_options(options, known) for method, options in methods.items() if options}
    return tuple((method, tuple(sorted(options.items()))) for method, options in sorted(parsed.items()))


class Protocol:
    """How files are read and scored: an attribute for each option, frozen. Every export carries its `record`."""

    def __init__(self, **options: Any) -> None:
        self._set(_DEFAULTS, options)

    def _set(self, base: Mapping[str, Any], options: dict[str, Any]) -> None:
        if "tolerance" in options:
            options |= parsing.split_tolerance(options["tolerance"])
        self.__dict__.update(base, **(parse_options(options, _FIELDS.values()) if options else {}))
        if self.resample and self.reference_geometry:
            raise InputError(
                "A prediction cannot both be resampled and take the reference's geometry.",
                "Choose one.",
                [{"resample": True}, {"reference_geometry": True}],
            )
        if self.instances and (self.lesion_rule != "iou" or self.mapping or self.common_slices):
            raise InputError(
                "Objects are matched by their overlap, so no lesion rule, mapping or common slices apply.",
                "Choose one.",
            )
        if self.instances and self.consensus:
            raise InputError("Raters number their objects differently, so these have no consensus.", "Choose one.")
        if self.values == "labels" and self.threshold is not None:
            raise InputError("Labels are taken as they are stored, so they have no threshold.", fix="Choose one.")

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"A protocol is frozen. Use under({name}=...).")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Protocol) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"Protocol({', '.join(f'{name}={value!r}' for name, value in self.record().items())})"

    def under(self, **changes: Any) -> "Protocol":
        changed = object.__new__(Protocol)
        changed._set(vars(self), changes)
        return changed

    def method_options(self, method: str) -> dict[str, Any]:
        """Those that were given for this method alone. A run has its method's too, and one that is post-processed has
        its original's, and its step."""
        original, step = self.origin_of(method)
        given = dict(self.by_method)
        options = dict(given.get(method_of_run(original), ())) | dict(given.get(original, ()))
        return options | ({"step": step} if step else {})

    def origin_of(self, method: str) -> tuple[str, str]:
        """The method whose files it has, and the step that cleans them, if any."""
        steps = [step for step in self.postprocess if method.endswith(f"+{step}")]
        step = max(steps, key=len, default="")
        return (method.removesuffix(f"+{step}"), step) if step else (method, "")

    def of_method(self, method: str) -> "Protocol":
        """How one method's files are read."""
        return self.under(by_method=(), **self.method_options(method)) if self.by_method or self.postprocess else self

    def with_method_options(self, method: str, **options: Any) -> "Protocol":
        method = self.origin_of(method)[0]
        return self.under(by_method=dict(self.by_method) | {method: self.method_options(method) | options})

    def for_reading(self) -> "Protocol":
        """Without the choices that only affect scoring: the key under which loaded files can be kept."""
        scoring = [name for name, option in _FIELDS.items() if option.group is Group.SCORING and name != "device"]
        return self.under(**dict.fromkeys(scoring))

    def for_deciding(self) -> "Protocol":
        """Only the choices that can bear on what the files' values mean."""
        return self.for_reading().under(postprocess=None, device=None, binary=None)

    @property
    def common_tolerance(self) -> float | None:
        return None if self.tolerances else self.tolerance

    @property
    def expects_scores(self) -> bool:
        return self.threshold is not None or self.values == "scores"

    @property
    def scores_label_0(self) -> bool:
        return 0 in self.labels or any(0 in parts for _, parts in self.regions)

    def tolerance_text(self, unit: str) -> str:
        named = [
            f"{value:g} {unit} for {f'label {key}' if isinstance(key, int) else key}" for key, value in self.tolerances
        ]
        common = f"{self.tolerance:g} {unit}"
        return ", ".join([*named, f"otherwise {common}" if named else common])

    def record(self) -> dict[str, Any]:
        """The scoring choices, and the others that were made. ``Protocol(**record)`` restores them."""
        return {
            name: value
            for name, value in vars(self).items()
            if name in _ALWAYS_RECORDED or (value != _DEFAULTS[name] and _FIELDS[name].changes_numbers)
        }

    @property
    def by_method_text(self) -> str:
        return json.dumps({method: dict(options) for method, options in self.by_method}, separators=(",", ":"))

    def in_words(self, name: str) -> list[str]:
        if name == "by_method":
            return [f"for {method}, {_in_words(*setting)}" for method, options in self.by_method for setting in options]
        if name == "aliases":
            return [f"{len(self.aliases)} structures' names unified by a table of aliases"]
        return [_in_words(name, getattr(self, name))]

    def choices(self) -> list[str]:
        """In words, each further option that was set and changes a number."""
        names = (name for name in self.record() if name in OPTIONS and name not in (*_ALWAYS_RECORDED, "names"))
        return [words for name in names for words in self.in_words(name)]


def _in_words(name: str, value: Any) -> str:
    label = OPTIONS[name].label[0].lower() + OPTIONS[name].label[1:]
    return label if value is True else f"{label}: {parsing.as_text(value)}"
