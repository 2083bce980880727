"""What the stored values of one source mean. A source is the references, one rater, or one method's predictions."""

from collections.abc import Hashable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from ...errors import Message, listed
from . import colours
from .evidence import EVEN_ODDS, FEW_VALUES, OVERSHOOT, WHITE, WHITES, Evidence, Look

REFERENCE = "reference"
_METHOD = "method "
_RATER = "raters "
_NEARLY_WHITE = 200  # Smoothing a white mask leaves its brightest value above this.


def source_of(method: str) -> str:
    """The key of a method's predictions among the sources. Any other source is called by its role."""
    return _METHOD + method


def method_of(source: str) -> str | None:
    if source.startswith(_METHOD):
        return source.removeprefix(_METHOD)
    return None


def rater_of(source: str) -> str | None:
    if source.startswith(_RATER):
        return source.removeprefix(_RATER)
    return None


def title_of(source: str) -> str:
    """What a message calls a source."""
    if source == REFERENCE:
        return "the reference"
    if rater := rater_of(source):
        return f"the rater {rater}"
    method = method_of(source)
    if method == "prediction":
        return "the prediction"
    return method or f"the {source.replace('_', ' ')}"


def capitalised(title: str) -> str:
    """A source's title at the start of a sentence. A method's name keeps its own spelling."""
    if title.startswith("the "):
        return "The" + title.removeprefix("the")
    return title


class Holds(StrEnum):
    """The kind of values that a source's files hold."""

    LABELS = "labels"
    MASK = "mask"  # One structure, whatever its value.
    LEVELS = "levels"  # A few greys or colours, with others between them.
    PROBABILITIES = "probabilities"
    LOGITS = "logits"
    GREYS = "greys"  # From black to white: a picture of scores, or a blurred mask.
    SCORES = "scores"


class Reading(NamedTuple):
    """How the stored values of all of one source's files become structures."""

    holds: Holds = Holds.LABELS
    level: float | str | None = None  # Where scores are cut: a number, otsu or argmax.
    label: int | None = None  # The label of the source's only structure.
    levels: tuple[int, ...] = ()  # The greys or colours that were drawn. Any other value goes to the nearest.
    background: int = 0
    is_colour: bool = False
    channel_axis: int | None = None
    has_background_channel: bool = False
    axis_order: str | None = None  # How an array's axes lie on the reference's, if that was in doubt.
    has_few_labels: bool = False  # Only an odd file has many values.
    # These three change only the reading's words.
    is_rounded: bool = False
    is_renumbered: bool = False
    is_series: bool = False

    def fits(self, file: Evidence) -> bool:
        """Whether a file could be one of this source's."""
        if file.look is Look.STATED or file.is_blank:
            return True
        if self.channel_axis is not None:
            end = file.end(self.channel_axis)
            return end is not None and (self.holds is Holds.SCORES or not end.holds_labels)
        if file.has_channels or (file.is_colour and not self.is_colour):
            return False
        return self._fits_values(file)

    def _fits_values(self, file: Evidence) -> bool:
        match self.holds:
            case Holds.SCORES:
                return True
            case Holds.PROBABILITIES:
                return file.look is Look.PROBABILITIES or file.is_mask
            case Holds.LOGITS:
                return file.low < 0 or file.look is Look.FRACTIONS or file.is_mask
            case Holds.GREYS:
                return self._fits_greys(file)
            case Holds.MASK:
                return file.look is Look.WHOLE
            case Holds.LEVELS:
                return file.look in (Look.WHOLE, Look.SHADED)
        return self._fits_labels(file)

    def _fits_greys(self, file: Evidence) -> bool:
        """Whether the values stay about between black and white, which is twice the level."""
        white: float = WHITE
        if self.level != "otsu":
            white = 2 * float(self.level or 0)
        return file.low >= -OVERSHOOT * white and file.high <= (1 + OVERSHOOT) * max(white, WHITE)

    def _fits_labels(self, file: Evidence) -> bool:
        """Thin structures may look like shades too, so only a file that is plainly blurred or graded does not fit."""
        has_many = file.value_count > FEW_VALUES
        if has_many and file.is_graded and self.has_few_labels:
            return False
        is_blur = file.is_lossy or (has_many and file.high >= _NEARLY_WHITE)
        return file.look is Look.WHOLE or (file.look is Look.SHADED and not is_blur)

    def label_of(self, file: Evidence, value: int) -> int | None:
        """What one of a file's whole numbers stands for. None is the background."""
        if isinstance(self.level, float):
            if self.level > 0 or file.low < 0:
                is_above = value >= self.level
            else:
                is_above = value > 0  # It is a finished mask among logits.
            is_inverted = bool(self.background)
            if is_above == is_inverted:
                return None
            return self.label
        if self.is_colour:
            value = file.colour_of(value)
        value = self.nearest_level(value)
        if value == self.background:
            return None
        if self.label is None:
            return value
        return self.label

    def nearest_level(self, value: int) -> int:
        """The drawn grey or colour that a value goes to. Without levels, each value stays itself."""
        if not self.levels:
            return value
        if self.is_colour:
            return min(self.levels, key=lambda level: colours.distance(level, value))
        return min(self.levels, key=lambda level: (abs(level - value), -level))

    def effect_on(self, file: Evidence) -> Hashable:
        """A value that is equal for two readings only if they give this file the same scores.

        It is only ever compared. Each kind of file has in it just the parts of the reading that bear on that kind.
        """
        if file.look is Look.STATED:
            return self.axis_order
        placing = (self.axis_order, 1 if self.label is None else self.label)
        if self.channel_axis is not None:
            end = file.end(self.channel_axis)
            is_one_hot = file.is_mask and end is not None and end.sum_to_one
            level = self.level
            if is_one_hot and level in ("argmax", EVEN_ODDS):
                level = None  # Both give a one-hot file the same masks.
            return placing, self.channel_axis, self.has_background_channel, level
        is_listed = file.look is Look.WHOLE and file.value_count <= FEW_VALUES and not (file.is_rounded and self.level)
        if is_listed and self.level != "otsu":
            return placing, tuple(self.label_of(file, value) for value in file.stored_values)
        return placing, self.level, self.levels, self.background, self.is_colour

    @property
    def is_plain(self) -> bool:
        """Whether nothing was inferred that a note should say."""
        is_as_stored = not (self.background or self.is_colour or self.is_rounded or self.is_renumbered)
        has_plain_axes = self.channel_axis is None and self.axis_order != "reversed"
        return self.holds in (Holds.LABELS, Holds.MASK) and is_as_stored and has_plain_axes

    def written(self, value: int) -> str:
        """A value as a message shows it."""
        if self.is_colour:
            return f"#{value:06x}"
        return str(value)

    def words(self, subject: str) -> str:
        """One line that says how the subject is read."""
        text = f"{subject} holds {self.held()}"
        if self.background:
            text += f", on a background of {self.written(self.background)}"
        if self.is_series:
            text += ", at several time points"
        text += "."
        if self.axis_order == "reversed":
            text += " Its axes are the reference's in reverse order."
        if self.channel_axis == -1 and self.holds is Holds.LABELS and not self.has_background_channel:
            return Message(f"{text} If the channels are time points, say so.", {"frames": "all"})
        return text

    def held(self) -> str:
        """What the files hold, in words that follow "holds"."""
        if self.channel_axis is None:
            return self._value_words()
        return self._channel_words()

    def _cut_words(self) -> str:
        if self.level == "otsu":
            return "thresholded by Otsu's method"
        if self.holds is Holds.GREYS and self.level in [white / 2 for white in WHITES]:
            return f"thresholded at mid-grey, {self.level:g}"
        return f"thresholded at {self.level:g}"

    def _value_words(self) -> str:
        match self.holds:
            case Holds.LABELS if self.is_colour:
                return "a structure for each colour"
            case Holds.LABELS if self.is_rounded:
                return "labels as floats, which are rounded"
            case Holds.LABELS:
                return "labels"
            case Holds.MASK if self.is_renumbered:
                return f"one structure, which is scored as label {self.label}"
            case Holds.MASK:
                return "one structure"
            case Holds.LEVELS:
                kind = "colours" if self.is_colour else "grey levels"
                return f"the {kind} {listed(map(self.written, self.levels))}, and others that go to the nearest"
            case Holds.GREYS:
                return f"shades of grey, {self._cut_words()}"
        return f"{self.holds.value}, {self._cut_words()}"

    def _channel_words(self) -> str:
        if self.level == "argmax":
            return "channels that are classes: each voxel takes the largest, and channel 0 is the background"
        first = "the background" if self.has_background_channel else "label 1"
        if self.holds is Holds.LABELS:
            return f"a mask in each channel, and channel 0 is {first}"
        return f"{self._value_words()}, for a structure in each channel, and channel 0 is {first}"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Reading":
        holds = Holds(document.get("holds", Holds.LABELS))
        return cls(**{**document, "holds": holds, "levels": tuple(document.get("levels", ()))})


def reading_lines(readings: Mapping[str, Reading]) -> list[str]:
    """A line for each source that says how it is read, the reference's first."""
    sources = sorted(readings, key=lambda source: source != REFERENCE)
    return [readings[source].words(capitalised(title_of(source))) for source in sources]


def reading_notes(readings: Mapping[str, Reading]) -> list[str]:
    """A note for each reading that inferred something. Sources that are read alike share one."""
    alike: dict[Reading, list[str]] = {}
    for source in sorted(readings, key=lambda source: (source != REFERENCE, source)):
        if not readings[source].is_plain:
            alike.setdefault(readings[source], []).append(title_of(source))
    return [reading.words(_subject(titles)) for reading, titles in alike.items()]


def _subject(titles: list[str]) -> str:
    if len(titles) == 1:
        return capitalised(titles[0])
    return f"Each of {listed(titles)}"
