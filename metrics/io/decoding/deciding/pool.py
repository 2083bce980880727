"""The evidence of all of a source's files, and a doubt that it leaves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ....errors import Remedy
from ....kernels.lazy import lazy
from ..evidence import OVERSHOOT, WHITE, WHITES, Evidence, Look

_ODD_SHARE = 0.1  # Of a source's files. So few that differ are faults, and more leave its meaning open.


def is_outvoted(odd: int, others: int) -> bool:
    """Whether so many odd files are failures among the others."""
    return odd <= min(others, max(1, _ODD_SHARE * (odd + others)))


class Doubt(Exception):
    """Raised for sound ``files`` whose meaning is open.

    ``what`` says what they hold, in words that follow "holds". The ``remedies`` have not been tried yet.
    """

    def __init__(self, files: Iterable[Evidence], what: str, fix: str, *remedies: Remedy) -> None:
        self.files = tuple(files)
        self.what = what
        self.fix = fix
        self.remedies = remedies

    @property
    def asks_for_a_level(self) -> bool:
        return any("threshold" in remedy for remedy in self.remedies)


@dataclass(frozen=True, eq=False)
class Pool:
    """A source's files, without those that state their structures."""

    files: Sequence[Evidence]

    @lazy
    def telling(self) -> list[Evidence]:
        """The files that are not blank, and so show something of the source's meaning."""
        return [file for file in self.files if not file.is_blank]

    def those(self, test: Callable[[Evidence], object]) -> list[Evidence]:
        """The telling files that pass a test."""
        return list(filter(test, self.telling))

    def looking(self, *looks: Look) -> list[Evidence]:
        """The telling files that have one of these looks."""
        return [file for file in self.telling if file.look in looks]

    @lazy
    def whole_numbers(self) -> "Pool":
        return Pool([file for file in self.files if file.look in (Look.WHOLE, Look.SHADED)])

    @property
    def are_whole_numbers(self) -> bool:
        return len(self.whole_numbers.files) == len(self.files)

    @lazy
    def soft(self) -> list[Evidence]:
        """The files whose greys run into each other."""
        return self.those(lambda file: (file.look is Look.SHADED or file.is_graded) and not file.is_colour)

    @property
    def white(self) -> int:
        """White in 8 bits, or else in 16."""
        if self.high <= (1 + OVERSHOOT) * WHITE:
            return WHITE
        return WHITES[1]

    @lazy
    def low(self) -> float:
        return min((file.low for file in self.files), default=0)

    @lazy
    def high(self) -> float:
        return max((file.high for file in self.files), default=0)

    @lazy
    def values(self) -> set[int]:
        return {value for file in self.files for value in file.values}

    @lazy
    def drawn(self) -> set[int]:
        """The values that form areas or lines in the files with sharp edges."""
        return {value for file in self.looking(Look.WHOLE) for value in file.drawn}

    @property
    def palette_colours(self) -> set[int]:
        """The colours that the indexed pictures show for their values."""
        return {file.colour_of(value) for file in self.files if file.is_indexed for value in file.values}

    @lazy
    def are_pictures(self) -> bool:
        return any(file.is_picture for file in self.files)

    @lazy
    def are_masks(self) -> bool:
        return all(file.is_mask for file in self.files)

    @lazy
    def are_indexed(self) -> bool:
        return any(file.is_indexed for file in self.files)
