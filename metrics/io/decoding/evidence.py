"""What one file shows of its meaning. It is small, and is kept with the scores."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

WHITE = 255
WHITES = (255, 65535)
FEW_VALUES = 32  # Up to so many of a file's values are listed.
OVERSHOOT = 0.25  # Cubic resampling pushes values outside their range by up to this share of it.
EVEN_ODDS = 0.5  # The probability from which the foreground is the likelier.
CT_AIR = -500  # Hounsfield units. Air and lung lie below it.
_GREY = 0x010101  # A grey's colour is its level times this.
_Length = TypeVar("_Length", int, float)


def without_end(lengths: tuple[_Length, ...], axis: int) -> tuple[_Length, ...]:
    """A shape or a spacing without its first axis (0) or its last (-1)."""
    if axis == 0:
        return lengths[1:]
    return lengths[:-1]


class Look(StrEnum):
    """What a file's values look like, before anything is decided."""

    STATED = "stated"  # The format says what its structures are, as DICOM and .seg.nrrd do.
    WHOLE = "whole"  # Whole numbers that meet in sharp edges.
    SHADED = "shaded"  # Greys or colours that run into each other, as scores do, and compressed or resized masks.
    PROBABILITIES = "probabilities"
    SIGNED = "signed"
    UNLABELLED = "unlabelled"  # Whole numbers, and a negative one such as marks the voxels that nobody labelled.
    FRACTIONS = "fractions"
    SCAN = "scan"


class Channels(NamedTuple):
    """What an array shows if one ``axis``, the first or the last, is taken for channels."""

    axis: int
    sum_to_one: bool = False  # In every voxel, as a softmax's and one-hot channels do.
    only_first_is_used: bool = False  # As in the one-hot array of an empty label map.
    leaves_gaps: bool = False  # Many voxels belong to no channel, so none is the background.
    first_is_apart: bool = False  # Channel 0 hardly overlaps the others, so it may be the background.
    holds_labels: bool = False  # One channel has several labels.


class Evidence(NamedTuple):
    """The facts about one file from which its source's reading is decided."""

    name: str
    shape: tuple[int, ...]
    look: Look = Look.STATED
    low: float = 0
    high: float = 0
    values: tuple[int, ...] = ()  # The first few of its whole numbers besides 0.
    value_count: int = 0  # How many such numbers it has in all.
    drawn: tuple[int, ...] = ()  # The values that form areas or lines, and not just specks.
    is_graded: bool = False  # Most values lie in ramps between others.
    is_rounded: bool = False  # Its whole numbers were stored as floats near them.
    border: int | None = None  # The value that surrounds a picture.
    ends: tuple[Channels, ...] = ()  # An entry for each axis that could be channels.
    has_channels: bool = False  # One of those axes must be.
    has_header: bool = False
    may_be_reversed: bool = False  # It comes from a tool that writes its axes as z, y, x.
    is_picture: bool = False
    is_colour: bool = False
    is_lossy: bool = False
    is_indexed: bool = False
    palette: tuple[tuple[int, int], ...] = ()  # Each index that occurs, with its colour.
    case_has_structure: bool = True  # Filled in from the reference, when a reading is decided.

    @property
    def is_blank(self) -> bool:
        return self.look is Look.WHOLE and self.low == self.high == 0

    @property
    def is_mask(self) -> bool:
        """Whether it has at most one value besides 0."""
        return self.look is Look.WHOLE and self.value_count <= 1 and self.low >= 0

    @property
    def stored_values(self) -> tuple[int, ...]:
        """The listed values, with 0 if it occurs."""
        if round(self.low) <= 0:
            return (0, *self.values)
        return self.values

    @property
    def look_words(self) -> str:
        """What it holds by its own evidence, in words that follow "holds"."""
        match self.look:
            case Look.SCAN if self.is_colour:
                return "what looks like a photograph, or a mask whose colours were blurred"
            case Look.SCAN if self.low <= CT_AIR:
                return "what looks like a CT scan, not labels"
            case Look.SCAN:
                return "what looks like an image, not labels"
            case Look.FRACTIONS:
                return "what looks like an image, or labels that were interpolated"
            case Look.SIGNED:
                return "what looks like logits"
            case Look.UNLABELLED:
                return f"the value {self.low:g}, and a label cannot be negative"
            case Look.PROBABILITIES:
                return "probabilities"
            case Look.SHADED if self.is_colour:
                return "blurred colours"
            case Look.SHADED:
                return "shades of grey"
        if self.is_graded and self.value_count > FEW_VALUES:
            return "many values that run into each other"
        if self.is_mask:
            return "one structure"
        return "several labels"

    def colour_of(self, value: int) -> int:
        """The colour that one of a picture's values shows."""
        if self.is_colour or not self.is_picture:
            return value
        if self.palette:
            return dict(self.palette).get(value, value)
        if self.high > WHITE:
            value >>= 8  # From 16 bits to 8.
        return value * _GREY

    def end(self, axis: int) -> Channels | None:
        """What it shows with channels on this axis, or None if that cannot be channels."""
        return next((end for end in self.ends if end.axis == axis), None)

    def to_json(self) -> dict[str, Any]:
        defaults = self._field_defaults
        return {
            name: value for name, value in self._asdict().items() if name not in defaults or value != defaults[name]
        }

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Evidence":
        fields = dict(document)
        for name, value in document.items():
            if isinstance(value, list):
                fields[name] = tuple(value)
        fields["look"] = Look(document.get("look", Look.STATED))
        fields["ends"] = tuple(Channels(*end) for end in document.get("ends", ()))
        fields["palette"] = tuple(map(tuple, document.get("palette", ())))
        return cls(**fields)
