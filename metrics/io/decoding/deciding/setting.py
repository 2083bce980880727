"""All that bears on a source's reading besides its own files: the options, and the references."""

from typing import NamedTuple

from ....options import Protocol
from ..reading import Holds, Reading
from ..values import DARKEST_GREY
from .background import decide_background
from .pool import Pool

ANY_LEVEL = {"threshold": None}
AS_LABELS = {"values": None}  # Only the user knows whether they are.
GIVE_A_LEVEL = "If they are scores, give the level that cuts them, which is 127.5 for 8 bits."


class Partner(NamedTuple):
    """What is known of the references, when another source is decided. They have no ``labels`` if all are blank.

    ``colours`` are those that the labels of their pictures show.
    """

    reading: Reading
    labels: frozenset[int]
    colours: frozenset[int] = frozenset()
    channel_count: int = 0
    are_stated: bool = False
    are_pictures: bool = False

    @property
    def has_one_structure(self) -> bool:
        """Whether they have at most one structure. A lone grey does not count: it may be one of several classes."""
        if self.reading.label is not None:
            return True
        return len(self.labels) <= 1 and all(label < DARKEST_GREY for label in self.labels)


class Setting(NamedTuple):
    """What one source is decided in. When that is the references themselves, there is no ``partner``.

    ``drawn_elsewhere`` are the greys of the other side's structures. ``is_border_elsewhere`` says that the background
    that was given surrounds some source's files. A training loop ``expects_logits``.
    """

    protocol: Protocol
    partner: Partner | None = None
    drawn_elsewhere: frozenset[int] = frozenset()
    is_border_elsewhere: bool = False
    expects_logits: bool = False

    @property
    def wants_one_structure(self) -> bool:
        """Whether further values of this source could be no structures of the references."""
        return self.partner is not None and self.partner.has_one_structure and not self.protocol.instances

    def background(self, pool: Pool, *, as_colours: bool = False) -> int:
        elsewhere = self.is_border_elsewhere
        return decide_background(pool, self.protocol, as_colours=as_colours, is_border_elsewhere=elsewhere)

    def cut(self, holds: Holds, level: float | str, *, own_label: int = 1) -> Reading:
        """A reading that cuts scores at a level. They are of the references' structure, if those have only one."""
        if self.partner and len(self.partner.labels) == 1 and not self.protocol.mapping:
            return Reading(holds, level, min(self.partner.labels))
        return Reading(holds, level, own_label)

    def cut_greys(self, pool: Pool, share: float) -> Reading:
        """A reading that cuts greys at a share of white."""
        reading = self.cut(Holds.GREYS, share * pool.white, own_label=pool.white)
        return reading._replace(background=self.background(pool.whole_numbers))
