"""The definitions, written the slow and obvious way."""

import numpy as np
from scipy import ndimage, stats
from scipy.spatial.distance import cdist


def face_surface(mask):
    return mask & ~ndimage.binary_erosion(mask)


def distances(source, target, matrix):
    matrix = np.diag(matrix) if np.ndim(matrix) == 1 else matrix
    return cdist(np.argwhere(source) @ matrix.T, np.argwhere(target) @ matrix.T).min(axis=1)


def scores(reference, prediction, spacing, convention="monai", tolerance=2.0):
    edges = face_surface(reference), face_surface(prediction)
    forward, backward = distances(*edges, spacing), distances(*edges[::-1], spacing)
    pooled = np.concatenate([forward, backward])
    signs = np.concatenate([np.where(prediction[edges[0]], 1, -1), np.where(reference[edges[1]], -1, 1)])
    tp, fp = (reference & prediction).sum(), (~reference & prediction).sum()
    fn, tn = (reference & ~prediction).sum(), (~reference & ~prediction).sum()
    matrix = np.diag(spacing) if np.ndim(spacing) == 1 else spacing
    voxel = abs(np.linalg.det(matrix)) / (1000 if reference.ndim == 3 else 1)

    def percentile(rank):
        return max(np.percentile(side, rank) for side in ((forward, backward) if convention == "monai" else (pooled,)))

    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "dice": 2 * tp / (reference.sum() + prediction.sum()),
        "iou": tp / (reference | prediction).sum(),
        "sensitivity": tp / reference.sum(),
        "precision": tp / prediction.sum(),
        "specificity": tn / (tn + fp) if tn + fp else np.nan,
        "accuracy": (reference == prediction).mean(),
        "reference_volume": reference.sum() * voxel,
        "prediction_volume": prediction.sum() * voxel,
        "rvd": prediction.sum() / reference.sum() - 1,
        "centroid_distance": np.linalg.norm(
            matrix @ (np.argwhere(reference).mean(0) - np.argwhere(prediction).mean(0))
        ),
        "hd": pooled.max(),
        "hd95": percentile(95),
        "hd37.5": percentile(37.5),
        "asd_reference": forward.mean(),
        "asd_prediction": backward.mean(),
        "assd": pooled.mean(),
        "masd": (forward.mean() + backward.mean()) / 2,
        "rmsd": np.sqrt((pooled**2).mean()),
        "bias": (signs * pooled).mean(),
        "nsd": (pooled <= tolerance + 1e-9).mean(),
    }


def mean_interval(values, key):
    """The studentised bootstrap, one resample at a time."""
    values = np.asarray(values, float)
    if len(values) < 5:
        return [np.nan, np.nan]
    resamples = values[np.random.default_rng(0).integers(0, len(values), (2000, len(values)))]
    shifts = resamples.mean(axis=1) - values.mean()
    has_spread = resamples.std(axis=1) > 1e-5 * values.std()
    t = np.divide(shifts, stats.sem(resamples, axis=1), out=np.copysign(np.inf, shifts), where=has_spread)
    critical = np.quantile(t, [0.975, 0.025], method="inverted_cdf")
    if not np.isfinite(critical).all():
        critical = stats.t.ppf([0.975, 0.025], len(values) - 1)
    limits = {"dice": (0, 1), "hd95": (0, None), "rvd": (-1, None)}[key]
    return list((values.mean() - critical * stats.sem(values)).clip(*limits))
