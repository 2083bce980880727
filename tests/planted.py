"""Simulated cohorts whose faults are known."""

import numpy as np
import pandas
from phantoms import ball, image, save, stored_as
from scipy import ndimage, stats

SHAPE = (72, 56, 28)
NAMES = {1: "liver", 2: "kidney", 3: "left rib", 4: "right rib"}
ISLANDS, DENTED, SWAPPED, BAD_SITE = (1, 9), range(16), (2, 13, 17), range(3, 24, 4)


def _case(rng, number, planted):
    size, middle = rng.uniform(0.9, 1.1), rng.uniform(-1.5, 1.5, 3)
    size = size if planted else 1  # A small liver would really do worse under a bite of the same size.
    liver, radii = middle + np.array([22, 18, 14]), size * np.array([16, 11, 9])
    parts = {1: (liver, radii), 2: (middle + np.array([56, 16, 14]), 7 * size)}
    parts |= {label: (middle + np.array([x, 42, 14]), (6, 5, 5)) for label, x in ((3, 26), (4, 44))}
    truth, answer = np.zeros((2, *SHAPE), np.uint8)
    for label, (centre, radius) in parts.items():
        truth[ball(SHAPE, centre, radius)] = label
        shift = rng.uniform(-0.7, 0.7, 3)
        if planted and number in BAD_SITE and label > 1:
            shift = 4 * stats.uniform_direction(3).rvs(random_state=rng)
        answer[ball(SHAPE, centre + shift, radius)] = label
    if not planted:  # A bite or a bump anywhere.
        spot = ball(SHAPE, liver + stats.uniform_direction(3).rvs(random_state=rng) * radii, 6)
        answer[spot & (answer < 2)] = rng.random() < 0.3
        return truth, answer
    if number in DENTED:
        answer[ball(SHAPE, liver - [radii[0], 0, 0], 8)] = 0
    if number in ISLANDS:
        answer[ball(SHAPE, (6, 49, 6), 4)] = 2
    if number in SWAPPED:
        answer = np.array([0, 1, 2, 4, 3], np.uint8)[answer]
    return truth, answer


def cohort_folders(root, count=24, *, planted=True, seed=0, scans=False):
    """Islands of the kidney, a dent in the liver's left end, exchanged ribs, and a site with shifted organs."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        codes, sides = rng.choice(["RAS", "LPS", "PIR", "SLA"]), _case(rng, number, planted)
        arrays = dict(zip(("truth", "model"), sides, strict=True))
        if scans:
            arrays["scans"] = ndimage.gaussian_filter(60 * (sides[0] > 0) + rng.normal(90, 20, SHAPE), 0.7).astype("i2")
        for folder, array in arrays.items():
            save(root / folder / f"case_{number:03}.nii.gz", stored_as(image(array, np.eye(4)), codes))
    table = {"Case": [f"case_{number:03}" for number in range(count)], "site": ["ABCD"[n % 4] for n in range(count)]}
    pandas.DataFrame(table | {"age": rng.integers(20, 90, count)}).to_csv(root / "cases.csv", index=False)
    (root / "names.csv").write_text("".join(f"{label},{name}\n" for label, name in NAMES.items()))
    return root / "truth", root / "model"


def named(numbers):
    return [f"case_{number:03}" for number in numbers]
