"""Which value is the background. It is 0, unless the user names another."""

from dataclasses import replace

from ...errors import InputError
from ...masks.mask import Mask
from ...masks.segmentation import Segmentation
from ...options import Protocol

_NEARLY_ALL = 0.9  # Of a border. Shapes that touch the edge take less than the rest, and a foreground seldom this much.
_GREY = 0x010101  # A grey's colour is its level times this.


def settle_background(labels: Segmentation, protocol: Protocol) -> Segmentation:
    """Under another background, the voxels of value 0 are label 0. A file without that value keeps 0."""
    chosen = protocol.background
    if chosen == 0:
        return labels
    if chosen is not None and (stored := _stored_as(chosen, labels)) is not None:
        return replace(_with_background(labels, stored) if stored else labels, background=chosen)
    if not labels.is_picture or labels.threshold is not None or protocol.values == "labels":
        return labels
    border = Mask.full(labels.grid.shape, labels.order).boundary(labels.grid.ndim)
    values = len(labels.masks) + bool(labels.unlabelled())
    least = _NEARLY_ALL * border.size if values == 2 else border.size
    value = next((label for label, mask in labels.masks.items() if (border & mask).size >= least), None)
    if value is None or value in protocol.ignore:
        return labels
    written = f"#{value:06x}" if labels.is_colour else str(value)
    if chosen is None and protocol.scores_label_0:
        note = f"Label 0 was asked for, so the background of {labels.name} is {written}, the value of its border."
        return _with_background(labels, value).noted(note)
    if values == 1:  # There is no other value that could be the foreground.
        return labels
    part = "Nearly all the" if border - labels.masks[value] else "The whole"
    raise InputError(
        f"{part} border of {labels.name} has the value {written}, so 0 may not be its background.",
        fix="Say which value is.",
        remedies=[{"background": written.replace("#", "0x") if written.startswith("#") else value}, {"background": 0}],
    )


def _stored_as(chosen: int, labels: Segmentation) -> int | None:
    """The file's value for a background, which may be given as the colour that a grey or an index shows."""
    if chosen in labels.masks:
        return chosen
    if chosen <= 255 or labels.is_colour or not labels.is_picture:
        return None
    if labels.palette:
        used = [*labels.masks, 0] if labels.unlabelled() else labels.masks
        return next((index for index in used if labels.palette.get(index) == chosen), None)
    level, tint = divmod(chosen, _GREY)
    in_16_bits = level * 257
    return None if tint else next((grey for grey in (level, in_16_bits) if grey in labels.masks), None)


def _with_background(labels: Segmentation, value: int) -> Segmentation:
    zeros = labels.unlabelled()
    masks = ({0: zeros} if zeros else {}) | {label: mask for label, mask in labels.masks.items() if label != value}
    return replace(labels, masks=masks, background=value)
