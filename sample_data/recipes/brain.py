"""The brain sample: a real MR template, labels made from it by rule, and two simulated models."""

from pathlib import Path

import nibabel
import numpy as np
from nilearn import datasets
from scipy import ndimage, optimize

NAMES = {
    1 + 2 * number + side: f"{('left', 'right')[side]} {name}"
    for number, name in enumerate(("lateral ventricle", "caudate", "putamen", "thalamus"))
    for side in (0, 1)
}


def noise(shape: tuple[int, ...], sigma: float | tuple[float, ...], seed: int) -> np.ndarray:
    field = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape, np.float32), sigma)
    return field / field.std()


def largest_part(mask: np.ndarray) -> np.ndarray:
    parts, _ = ndimage.label(mask)
    return parts == np.bincount(parts[mask]).argmax()


def save(array: np.ndarray, affine: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image = nibabel.Nifti1Image(array, affine)
    image.header.set_xyzt_units("mm")
    image.to_filename(path)


def save_names(names: dict[int, str], folder: Path) -> None:
    (folder / "names.csv").write_text("label,name\n" + "".join(f"{label},{name}\n" for label, name in names.items()))


class Brain:
    """The template, cropped to the brain, with its structures."""

    def __init__(self) -> None:
        box = np.s_[18:179, 20:213, :162]
        template = datasets.load_mni152_template().slicer[box]
        self.affine = template.affine
        self.t1 = template.get_fdata(dtype=np.float32)
        self.grey = datasets.load_mni152_gm_template().get_fdata(dtype=np.float32)[box]
        self.white = datasets.load_mni152_wm_template().get_fdata(dtype=np.float32)[box]
        indices = np.ogrid[tuple(slice(length) for length in self.t1.shape)]
        self.x, self.y, self.z = (axis + origin for axis, origin in zip(indices, self.affine[:3, 3], strict=True))
        self.labels = self._label()

    def blob(self, centre: tuple[float, ...], radii: tuple[float, ...]) -> np.ndarray:
        axes = zip((self.x, self.y, self.z), centre, radii, strict=True)
        return np.less(sum(((axis - middle) / radius) ** 2 for axis, middle, radius in axes), 1)

    def _label(self) -> np.ndarray:
        """Each structure is a tissue class within a few ellipsoids in MNI space. The template is symmetric."""
        fluid = (self.grey + self.white < 0.5) & (self.x < -1) & ~self.blob((0, -22, 0), (8, 28, 17))
        ventricle = self.blob((-10, 12, 12), (14, 22, 17)) | self.blob((-12, -14, 21), (17, 26, 11))
        ventricle |= self.blob((-25, -40, 15), (13, 16, 16))
        caudate = self.blob((-12, 14, 5), (8, 12, 13)) | self.blob((-15, 0, 18), (7, 23, 10))
        putamen = self.blob((-22, 9, -1), (7, 10, 10)) | self.blob((-27, -3, 2), (6.5, 18, 12))
        regions = [
            fluid & ventricle,
            caudate & (self.grey > 0.55),
            putamen & (self.grey > 0.5),
            self.blob((-11, -19, 7), (11, 16, 10.5)) & (self.grey + self.white > 0.6) & (self.x < -1),
        ]
        labels = np.zeros(self.t1.shape, np.uint8)
        for number, region in reversed(list(enumerate(regions))):
            left = largest_part(ndimage.gaussian_filter(region.astype(np.float32), 0.8) > 0.5)
            labels[left], labels[left[::-1]] = 1 + 2 * number, 2 + 2 * number
        return labels


def wobbled(labels: np.ndarray, amounts: dict[int, float], seed: int) -> np.ndarray:
    """Each boundary moved in and out smoothly, by about its amount in voxels."""
    field, result = noise(labels.shape, 3, seed), np.zeros_like(labels)
    for label, amount in amounts.items():
        box = tuple(slice(max(part.start - 6, 0), part.stop + 6) for part in ndimage.find_objects(labels)[label - 1])
        mask = labels[box] == label
        depth = np.where(mask, ndimage.distance_transform_edt(mask) - 0.5, 0.5 - ndimage.distance_transform_edt(~mask))
        result[box][ndimage.gaussian_filter(depth, 0.5) + amount * 1.5 * np.tanh(field[box]) > 0] = label
    return result


def make(brain: Brain, folder: Path) -> None:
    labels = brain.labels
    erratic = wobbled(labels, dict.fromkeys(NAMES, 0.36), seed=1)
    erratic[brain.blob((-44, -12, 14), (4.2, 7.3, 5.1))] = 1  # Fluid in the Sylvian fissure, taken for ventricle.
    erratic[(erratic == 2) & (brain.y < -38)] = 0
    erratic[(erratic == 4) & (brain.y < -5)] = 0
    erratic[brain.blob((-34, 2, 2), (9, 6, 6)) & (erratic == 0)] = 5
    erratic[brain.blob((11, -19, 7), (4, 4.5, 4))] = 0

    def dice(prediction: np.ndarray, label: int) -> float:
        return (
            2
            * ((prediction == label) & (labels == label)).sum()
            / ((prediction == label).sum() + (labels == label).sum())
        )

    def gap(amount: float, label: int) -> float:
        return dice(wobbled(labels, {label: amount}, seed=2), label) - dice(erratic, label)

    # The other model has no gross error, and wobbles just enough to have the same Dice.
    steady = wobbled(labels, {label: optimize.brentq(gap, 0, 2, args=(label,), xtol=0.01) for label in NAMES}, seed=2)
    image = np.rint(brain.t1 * 127).astype(np.uint8) * 2
    for name, array in (("image", image), ("reference", labels), ("model_a", erratic), ("model_b", steady)):
        save(array, brain.affine, folder / f"{name}.nii.gz")
    save_names(NAMES, folder)
