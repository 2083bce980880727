"""Simulated masks and scores, and the ways in which people save them.

A saver takes a path without an ending and one case's data, and writes a file. Masks are label maps. Scores are logits,
with a channel for each structure.
"""

from collections.abc import Callable
from typing import NamedTuple

import h5py
import matplotlib.pyplot as plt
import nibabel
import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage, special

COLOURS = np.uint8([[0, 0, 0], [255, 0, 0], [0, 128, 255], [255, 255, 0]])
# For each kind of score map: the logit's slope at the edge, and the highest probability.
KINDS = {"sharp": (4, 1), "soft": (0.3, 1), "dim": (1, 0.7), "faint": (1, 0.05), "saturated": (40, 1)}


class Saver(NamedTuple):
    """``labels`` are those that its structures get, unless there is only one. ``answer`` has the options that it may
    ask for, if it is not one of the ways that need none. ``array`` gives what it stores, if that is a plain array.
    """

    write: Callable
    labels: tuple = (1, 2, 3)
    answer: dict | None = None
    is_lossy: bool = False
    has_header: bool = False
    array: Callable | None = None


def depths(shape, count, rng, error=0.0):
    """For each structure, how far inside it each voxel lies. They lie side by side along the last axis."""
    indices = np.indices(shape)
    found = []
    for number in range(count):
        middle = [*(length / 2 for length in shape[:-1]), shape[-1] * (number + 0.5) / count]
        distance = np.sqrt(sum((axis - at) ** 2 for axis, at in zip(indices, middle, strict=True)))
        lumps = ndimage.gaussian_filter(rng.normal(size=shape), 2)
        found.append(min(shape[0], shape[-1] / count) * 0.27 - distance + error * lumps / lumps.std())
    return np.array(found)


def tiny(depth):
    """Only a block of three voxels a side, in the middle of each structure."""
    block = np.full(depth.shape, -30.0)
    for own, channel in zip(depth, block, strict=True):
        middle = np.rint(ndimage.center_of_mass(own > 0)).astype(int)
        channel[tuple(slice(at - 1, at + 2) for at in middle)] = 30
    return block


def as_logits(depth, kind):
    slope, top = KINDS[kind]
    logits = special.logit(np.clip(top * special.expit(slope * depth), 1e-7, 1 - 1e-7))
    return np.where(np.abs(logits) < 0.02, 0.02, logits)  # So that no rounding decides a voxel.


def as_labels(logits):
    return np.argmax(with_background(logits), axis=0).astype(np.uint8)


def with_background(logits):
    return np.concatenate([np.zeros_like(logits[:1]), logits])


def one_hot(labels, count):
    return np.stack([labels == label for label in range(count + 1)])


def picture(ending, convert, mode=None, palette=None, **options):
    def write(path, data, count):
        made = Image.fromarray(convert(data, count))
        if palette is not None:
            made.putpalette(np.ravel(palette).tolist())
        (made.convert(mode) if mode else made).save(path.with_suffix(ending), **options)

    return write


def array(convert, **settings):
    return Saver(lambda path, *data: np.save(path.with_suffix(".npy"), convert(*data)), array=convert, **settings)


def volume(convert, kind=None, **settings):
    def write(path, *data):
        stored = convert(*data)
        nibabel.Nifti1Image(stored, np.diag([1.0, 1, 1, 1]), dtype=kind or stored.dtype).to_filename(f"{path}.nii.gz")

    return Saver(write, has_header=True, **settings)


def hdf5(path, labels, count):
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file["label"] = labels


def stored(labels, count):
    return labels


def white(labels, count):
    return labels * np.uint8(255)


def greys(labels, count):
    return labels * np.uint8(85)


def transparent(labels, count):
    return np.dstack([COLOURS[labels], white(labels > 0, 1)])


def bytes_of(logits, count):
    return np.rint(255 * special.expit(logits[0])).astype(np.uint8)


def softmax(logits, count):
    return special.softmax(with_background(logits), axis=0).astype(np.float32)


def last(convert):
    return lambda *data: np.ascontiguousarray(np.moveaxis(convert(*data), 0, -1))


MASKS = {
    "npy": array(stored),
    "npy int64": array(lambda labels, count: labels.astype(np.int64)),
    "npy floats": array(lambda labels, count: labels * np.float32(1.00001)),
    "npy one-hot": array(one_hot),
    "npy one-hot of 255": array(lambda *data: one_hot(*data) * np.uint8(255)),
    "npy one-hot last": array(last(lambda *data: one_hot(*data).astype(np.float32))),
    "hdf5": Saver(hdf5),
    "tiff": Saver(lambda path, labels, count: tifffile.imwrite(path.with_suffix(".tif"), labels)),
}
BINARY_MASKS = {"npy bool": array(lambda labels, count: labels > 0), "npy 255": array(white)}
VOLUME_MASKS = {
    "nifti": volume(stored),
    "nifti big labels": volume(lambda labels, count: labels.astype(">i4")),
    "nifti scaled": volume(lambda labels, count: labels.astype(float), np.uint8),
    "nifti one-hot": volume(last(lambda *data: one_hot(*data).astype(np.uint8))),
}
COLOUR_LABELS = (0xFF0000, 0x0080FF, 0xFFFF00)
PICTURE_MASKS = {
    "png": Saver(picture(".png", stored)),
    "png 16 bits": Saver(picture(".png", lambda labels, count: labels.astype(np.uint16))),
    "png palette": Saver(picture(".png", stored, palette=COLOURS)),
    "png grey as RGB": Saver(picture(".png", stored, "RGB")),
}
CLASS_PICTURES = {
    "png greys": Saver(picture(".png", greys), (85, 170, 255)),
    "bmp greys": Saver(picture(".bmp", greys), (85, 170, 255)),
    "png colours": Saver(picture(".png", lambda labels, count: COLOURS[labels]), COLOUR_LABELS),
    "gif colours": Saver(picture(".gif", stored, palette=COLOURS), COLOUR_LABELS),
    "png transparent": Saver(picture(".png", transparent), COLOUR_LABELS),
}
BINARY_PICTURES = {
    "png white": Saver(picture(".png", white)),
    "png 1 bit": Saver(picture(".png", lambda labels, count: labels > 0)),
    "png white in 16 bits": Saver(picture(".png", lambda labels, count: labels * np.uint16(65535))),
    "png red": Saver(picture(".png", lambda labels, count: COLOURS[labels])),
    "png RGBA": Saver(picture(".png", white, "RGBA")),
    "gif white": Saver(picture(".gif", white)),
    "gif tinted": Saver(picture(".gif", stored, palette=[[4, 2, 4], [252, 254, 252]])),
    "imsave": Saver(lambda path, labels, count: plt.imsave(path.with_suffix(".png"), labels)),
    "jpeg": Saver(picture(".jpg", white, quality=90), is_lossy=True),
    "jpeg RGB": Saver(picture(".jpg", white, "RGB", quality=75), is_lossy=True),
    "png on white": Saver(picture(".png", lambda labels, count: 255 - white(labels, 1)), answer={"background": 255}),
}

SCORES = {
    "softmax": array(softmax),
    "softmax last": array(last(softmax)),
    "softmax in half precision": array(lambda *data: softmax(*data).astype(np.float16)),
    "logits of classes": array(lambda logits, count: with_background(logits) + 2, answer={"threshold": "argmax"}),
}
SEVERAL_SCORES = {
    "sigmoids": array(lambda logits, count: special.expit(logits)),
    "sigmoids last": array(last(lambda logits, count: special.expit(logits))),
    "logits of structures": array(stored, answer={"threshold": 0}),
}
BINARY_SCORES = {
    "probabilities": array(lambda logits, count: special.expit(logits[0])),
    "probabilities in half precision": array(lambda logits, count: special.expit(logits[0]).astype(np.float16)),
    "logits": array(lambda logits, count: logits[0].astype(np.float32), answer={"threshold": 0}),
    "npy bytes": array(bytes_of),
    "floats to 255": array(lambda logits, count: 255 * special.expit(logits[0]), answer={"threshold": 127.5}),
    "tiff floats": Saver(
        lambda path, logits, count: tifffile.imwrite(path.with_suffix(".tif"), special.expit(logits[0]).astype("f"))
    ),
}
VOLUME_SCORES = {
    "nifti softmax": volume(last(softmax)),
    "nnU-Net": Saver(
        lambda path, *data: np.savez(path.with_suffix(".npz"), probabilities=softmax(*data).transpose(0, 3, 2, 1))
    ),
    "softmax z, y, x": Saver(
        lambda path, *data: np.save(path.with_suffix(".npy"), softmax(*data).transpose(0, 3, 2, 1)),
        answer={"axis_order": "reversed"},
    ),
}
PICTURE_SCORES = {
    "png scores": Saver(picture(".png", bytes_of)),
    "png scores as RGB": Saver(picture(".png", bytes_of, "RGB")),
    "png scores with a palette": Saver(picture(".png", bytes_of, "P")),
    "png scores in 16 bits": Saver(
        picture(".png", lambda logits, count: np.rint(65535 * special.expit(logits[0])).astype(np.uint16))
    ),
    "jpeg scores": Saver(picture(".jpg", bytes_of, quality=98), is_lossy=True),
    "png percent": Saver(
        picture(".png", lambda logits, count: np.floor(100 * special.expit(logits[0])).astype(np.uint8)),
        answer={"threshold": 50},
    ),
}


def masks_for(ndim, count):
    found = MASKS | (BINARY_MASKS if count == 1 else {})
    if ndim == 3:
        return found | VOLUME_MASKS
    return found | PICTURE_MASKS | (BINARY_PICTURES if count == 1 else CLASS_PICTURES)


def scores_for(ndim, count):
    found = SCORES | (BINARY_SCORES if count == 1 else SEVERAL_SCORES)
    if ndim == 3:
        return found | VOLUME_SCORES
    return found | (PICTURE_SCORES if count == 1 else {})
