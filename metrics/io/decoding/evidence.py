"""What one file shows of its meaning. It is small, and is kept with the scores."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

WHITE = 255
WHITES = (255, 65535)
FEW_VALUES = 32  # Up to so many of a file's values are listed.
OVERSHOOT = 0.25  # Cubic resampling pushes values outside their range by up to this share of it.
EVEN_ODDS = 0.5  # The probability from which the foreground is the likelier.
CT_AIR = -500  # Hounsfield units. Air and lung lie below it.
_GREY = 0x010101  # A grey's colour is its level times this.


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
    """What an array shows if one ``axis``, the first or the last, is taken for channels.

    It ``leaves_gaps`` if many voxels belong to no channel. It ``holds_labels`` if one channel has several.
    """

    axis: int
    sum_to_one: bool = False
    only_first_is_used: bool = False
    leaves_gaps: bool = False
    first_is_apart: bool = False
    holds_labels: bool = False


class Evidence(NamedTuple):
    """``values`` are the first few of its ``value_count`` whole numbers besides 0, and ``drawn`` those that form
    areas or lines. It ``is_graded`` if most values lie in ramps between others. ``border`` surrounds a picture.

    ``ends`` has an entry for each axis that could be channels. A file that ``has_channels`` says that one of them is.
    One that ``may_be_reversed`` comes from a tool that writes its axes as z, y, x. Whether its
    ``case_has_structure`` is filled in from the reference, when a reading is decided.
    """

    name: str
    shape: tuple[int, ...]
    look: Look = Look.STATED
    low: float = 0
    high: float = 0
    values: tuple[int, ...] = ()
    value_count: int = 0
    drawn: tuple[int, ...] = ()
    is_graded: bool = False
    is_rounded: bool = False
    border: int | None = None
    ends: tuple[Channels, ...] = ()
    has_channels: bool = False
    has_header: bool = False
    may_be_reversed: bool = False
    is_picture: bool = False
    is_colour: bool = False
    is_lossy: bool = False
    is_indexed: bool = False
    palette: tuple[tuple[int, int], ...] = ()
    case_has_structure: bool = True

    @property
    def is_blank(self) -> bool:
        return self.look is Look.WHOLE and self.low == self.high == 0

    @property
    def is_mask(self) -> bool:
        """Whether it has at most one value besides 0."""
        return self.look is Look.WHOLE and self.value_count <= 1 and self.low >= 0

    @property
    def stored_values(self) -> tuple[int, ...]:
        """With 0, if it occurs."""
        return (0, *self.values) if round(self.low) <= 0 else self.values

    @property
    def look_words(self) -> str:
        """What it holds, by its own evidence."""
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
            case Look.SHADED:
                return "blurred colours" if self.is_colour else "shades of grey"
        if self.is_graded and self.value_count > FEW_VALUES:
            return "many values that run into each other"
        return "one structure" if self.is_mask else "several labels"

    def colour_of(self, value: int) -> int:
        """The colour that one of a picture's values shows."""
        if self.is_colour or not self.is_picture:
            return value
        if self.palette:
            return dict(self.palette).get(value, value)
        return (value if self.high <= WHITE else value >> 8) * _GREY

    def end(self, axis: int) -> Channels | None:
        return next((end for end in self.ends if end.axis == axis), None)

    def to_json(self) -> dict[str, Any]:
        defaults = self._field_defaults
        return {
            name: value for name, value in self._asdict().items() if name not in defaults or value != defaults[name]
        }

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Evidence":
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in document.items()
        }
        fields["look"] = Look(document.get("look", Look.STATED))
        fields["ends"] = tuple(Channels(*end) for end in document.get("ends", ()))
        fields["palette"] = tuple(map(tuple, document.get("palette", ())))
        return cls(**fields)
