"""The inputs of the benchmarks. All are simulated, except the atlases of Debian's mricron-data."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

TEMPLATES = Path(os.environ.get("SEGSIGHT_ATLASES", "/usr/share/mricron/templates"))
CT_SHAPE = (512, 512, 300)
CT_SPACING = (0.8, 0.8, 1.5)


@dataclass(frozen=True)
class LabelMaps:
    reference: np.ndarray
    prediction: np.ndarray
    spacing: tuple[float, ...]

    @cached_property
    def classes(self) -> int:
        return int(max(self.reference.max(), self.prediction.max())) + 1


def save(path: Path, array: np.ndarray, spacing: tuple[float, ...]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(array, np.diag([*spacing, 1])).to_filename(path)
    return path


def smooth_noise(shape: tuple[int, ...], knots: int, seed: int) -> np.ndarray:
    """A smooth random field with unit standard deviation."""
    coarse = np.random.default_rng(seed).standard_normal((knots,) * len(shape))
    fine = ndimage.zoom(coarse, 48 / knots, order=3, output=np.float32)
    field = ndimage.zoom(fine, np.divide(shape, fine.shape), order=1)
    return field / field.std()


def warped_atlas(name: str, length: float = 2, seed: int = 0) -> LabelMaps:
    """An atlas against itself under a smooth warp with a mean length in mm."""
    image = nibabel.Nifti1Image.from_filename(TEMPLATES / name)
    labels = np.ascontiguousarray(image.dataobj)
    spacing = tuple(float(size) for size in image.header.get_zooms())
    shift = np.stack([smooth_noise(labels.shape, 8, 3 * seed + axis) for axis in range(3)])
    shift *= length / np.linalg.norm(shift, axis=0).mean() / spacing[0]
    return LabelMaps(labels, ndimage.map_coordinates(labels, np.indices(labels.shape) + shift, order=0), spacing)


def atlas() -> LabelMaps:
    return warped_atlas("aal.nii.gz")


def organ(moved: int = 0) -> LabelMaps:
    """A lumpy blob of 1.6 litres in a CT-sized volume, against one with Dice 0.97."""
    box = (300, 260, 130)
    axes = np.ogrid[tuple(slice(length) for length in box)]
    radius = np.sqrt(
        sum(
            ((axis - length / 2) * size / half) ** 2
            for axis, length, size, half in zip(axes, box, CT_SPACING, (90, 70, 60), strict=True)
        )
    )
    radius = radius + 0.08 * smooth_noise(box, 5, 1)
    reference, prediction = np.zeros(CT_SHAPE, np.uint8), np.zeros(CT_SHAPE, np.uint8)
    reference[60:360, 120:380, 90:220] = radius < 1
    prediction[60 + moved : 360 + moved, 120:380, 90:220] = radius + 0.025 * smooth_noise(box, 14, 2) < 1
    return LabelMaps(reference, prediction, CT_SPACING)


def far() -> LabelMaps:
    """The organ, with the prediction moved by 56 mm."""
    return organ(moved=70)


def ct_of(labels: np.ndarray) -> np.ndarray:
    """A noisy CT-like image of a body around these labels."""
    x, y = np.ogrid[: labels.shape[0], : labels.shape[1]]
    body = (x / labels.shape[0] - 0.5) ** 2 / 0.2 + (y / labels.shape[1] - 0.5) ** 2 / 0.12 < 1
    image = np.random.default_rng(0).integers(-25, 25, labels.shape, np.int16)
    image += np.where(body, 20, -1000).astype(np.int16)[..., None]
    image[labels > 0] += 80
    return image


def abdomen() -> LabelMaps:
    """The organ, with twelve smaller ones around it."""
    pair = organ()
    for labels in (pair.reference, pair.prediction):
        whole = labels[60:360, 120:380, 90:220].copy()
        for number in range(12):
            small = whole[:: 3 + number % 3, :: 3 + number % 2, :: 2 + number % 2]
            corner = (60 + 100 * (number % 4), 110 + 100 * (number // 4), 230 if number % 2 else 15)
            labels[tuple(slice(at, at + size) for at, size in zip(corner, small.shape, strict=True))] = small * (
                number + 2
            )
    return pair


def many_labels() -> LabelMaps:
    return warped_atlas("inia19-NeuroMaps.nii.gz")


def vessels() -> LabelMaps:
    """A tree of thin tubes, against one that is a voxel off and has lost its finest branches."""
    rng, sides = np.random.default_rng(0), np.zeros((2, 320, 320, 240), bool)
    tips = [(np.array([160.0, 160, 5]), np.array([0, 0, 1.0]))]
    for depth in range(11):
        grown = []
        for start, direction in tips:
            end = np.clip(start + direction * 70 * 0.8**depth, 3, np.array(sides.shape[1:]) - 5)
            line = np.linspace(start, end, 100).astype(int)
            sides[0][tuple(line.T)] = True
            sides[1][tuple((line + rng.integers(2, size=3)).T)] = depth < 9 or rng.random() < 0.6
            grown += [(end, turned / np.linalg.norm(turned)) for turned in direction + rng.normal(0, 0.7, (2, 3))]
        tips = grown
    reference, prediction = (ndimage.binary_dilation(side).view(np.uint8) for side in sides)
    return LabelMaps(reference, prediction, (0.6, 0.6, 0.8))


def lesions() -> LabelMaps:
    """About 2,600 small blobs under one label."""
    field = ndimage.gaussian_filter(
        np.random.default_rng(0).standard_normal((2, 200, 240, 200), np.float32), (0, 2, 2, 2)
    )
    field /= field.std()
    return LabelMaps(
        (field[0] > 2.5).view(np.uint8), (0.96 * field[0] + 0.28 * field[1] > 2.5).view(np.uint8), (1, 1, 1)
    )


def from_middle(shape: tuple[int, ...]) -> np.ndarray:
    axes = np.ogrid[tuple(slice(length) for length in shape)]
    return np.sqrt(
        sum((2 * axis.astype(np.float32) / length - 1) ** 2 for axis, length in zip(axes, shape, strict=True))
    )


def salt_and_pepper() -> LabelMaps:
    """A ball, against itself with a tenth of all voxels flipped."""
    ball = from_middle((160, 160, 160)) < 0.6
    return LabelMaps(
        ball.view(np.uint8), (ball ^ (np.random.default_rng(0).random(ball.shape) < 0.1)).view(np.uint8), (1, 1, 1)
    )


def shells() -> LabelMaps:
    """Concentric shells, against the gaps between them."""
    layer = (from_middle((200, 200, 200)) * 20).astype(int)
    return LabelMaps(
        ((layer % 4 == 0) & (layer < 20)).view(np.uint8), ((layer % 4 == 2) & (layer < 20)).view(np.uint8), (1, 1, 1)
    )


def blobs(shape: tuple[int, ...], spacing: tuple[float, ...], labels: int = 1) -> LabelMaps:
    """A lumpy ball cut into slabs, one for each label."""
    radius = from_middle(shape)
    slabs = (
        (np.arange(shape[0]) * labels // shape[0] + 1)
        .astype(np.min_scalar_type(labels))
        .reshape(-1, *[1] * (len(shape) - 1))
    )
    return LabelMaps(slabs * (radius < 0.7), slabs * (radius + 0.015 * smooth_noise(shape, 12, 3) < 0.7), spacing)


def long_volume() -> LabelMaps:
    """The organ, five times over."""
    pair = organ()
    return LabelMaps(np.tile(pair.reference, 5), np.tile(pair.prediction, 5), CT_SPACING)


CASES = {
    "atlas": atlas,
    "organ": organ,
    "far": far,
    "724-label atlas": many_labels,
    "vessel tree": vessels,
    "thousands of lesions": lesions,
    "salt and pepper": salt_and_pepper,
    "concentric shells": shells,
    "4096×4096 mask": lambda: blobs((4096, 4096), (0.25, 0.25)),
    "512×512×1500 volume": long_volume,
    "64×64 mask": lambda: blobs((64, 64), (1, 1)),
}


def speckled(pair: LabelMaps, share: float = 0.001) -> LabelMaps:
    """With that share of all voxels set in the prediction."""
    prediction = pair.prediction.copy()
    prediction.reshape(-1)[np.random.default_rng(0).integers(prediction.size, size=int(share * prediction.size))] = 1
    return LabelMaps(pair.reference, prediction, pair.spacing)


def with_strays(pair: LabelMaps) -> LabelMaps:
    """With a voxel in two opposite corners of the prediction."""
    prediction = pair.prediction.copy()
    prediction[1, 1, 1] = prediction[-2, -2, -2] = 1
    return LabelMaps(pair.reference, prediction, pair.spacing)
