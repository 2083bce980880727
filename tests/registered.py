"""Simulated subjects that are registered to one template, some badly."""

import nibabel
import numpy as np
from phantoms import ball, save
from scipy import ndimage

SHAPE = (28, 32, 24)
SPOILT = {"s04": "shifted", "s17": "crumpled", "s23": "not moved"}


def smooth(rng, sigma, shape=SHAPE):
    noise = ndimage.gaussian_filter(rng.standard_normal(shape), sigma, mode="wrap")
    return noise / noise.std()


def field(path, vectors):
    """In RAS mm, on a grid of 1 mm."""
    stored = nibabel.Nifti1Image(vectors[:, :, :, None].astype(np.float32), np.eye(4))
    stored.header.set_intent(1006)
    return save(path, stored)


def subjects(root, count=30, seed=0, spoilt=SPOILT):
    """Each has a contrast and a noise of its own, and each good field a small error."""
    rng, indices = np.random.default_rng(seed), np.indices(SHAPE)
    head = ball(SHAPE, (14, 16, 12), (10, 12, 9))
    labels = (head * (1 + (smooth(rng, 2.5) > 0.2))).astype(np.uint8)
    template = ndimage.gaussian_filter(np.array([0.0, 90, 200])[labels], 0.6)
    save(root / "template.nii", template.astype(np.float32), np.eye(4))
    save(root / "template_labels.nii", labels, np.eye(4))
    for name in (f"s{number:02}" for number in range(count)):
        pull = np.stack([rng.uniform(0.8, 1.2) * smooth(rng, 6) + rng.normal(0, 1) for _ in range(3)])
        scan = ndimage.map_coordinates(template, indices + pull, order=1)
        scan = rng.uniform(0.7, 1.4) * (scan + rng.normal(0, rng.uniform(3, 7), SHAPE))
        save(root / f"images/{name}.nii", scan.astype(np.float32), np.eye(4))
        save(root / f"labels/{name}.nii", ndimage.map_coordinates(labels, indices + pull, order=0), np.eye(4))
        push = -pull
        for _ in range(4):
            push = -np.stack([ndimage.map_coordinates(one, indices + push, order=1, mode="nearest") for one in pull])
        push += np.stack([rng.uniform(0.1, 0.25) * smooth(rng, 4) for _ in range(3)])
        crumples = np.stack([0.6 * smooth(rng, 1.2) for _ in range(3)])
        how = {
            "shifted": push + np.reshape([2, 0, -1.5], (3, 1, 1, 1)),
            "crumpled": push + crumples,
            "not moved": 0 * push,
        }
        field(root / f"warps/{name}.nii", np.moveaxis(how.get(spoilt.get(name), push), 0, 3))
    return {"fixed": root / "template.nii", "moving": root / "images", "transform": root / "warps"}


def shifted_landmarks(folder, *other_transforms):
    """The command's arguments for landmarks alone, which lie 30 mm apart, and the matrix that brings them together."""
    points = np.random.default_rng(0).uniform(0, 90, (12, 3))
    np.savetxt(folder / "fixed.txt", points)
    np.savetxt(folder / "moving.txt", points + np.array([30, 0, 0]))
    (folder / "shift.txt").write_text("1 0 0 30\n0 1 0 0\n0 0 1 0\n0 0 0 1")
    sides = [f"--{side}-landmarks={folder / side}.txt" for side in ("fixed", "moving")]
    return [
        *sides,
        "--landmark-space=ras",
        "--matrix-format=ras",
        "--transform",
        *other_transforms,
        folder / "shift.txt",
    ]
