"""Lessons on judging a registration."""

from typing import Any

import numpy as np

from ..geometry.volume import Volume
from ..registration import pictures
from ..registration.result import Registration
from .anatomy import moved, ventricles
from .course import REGISTRATION, Dots, Example, Pane, Reading, choice, lesson, read_pair, slider
from .scoring import evaluate_registration
from .shapes import bump

_AFTER = "after"
_OFFSET = 10  # In mm, between the two modalities.
_FAR_FROM_THE_LABELS = (0, 34)  # In mm, down and right of the ventricles' centroid.
_REACHES = {"Near the middle": 8, "Spread out": 42}  # In mm, from the middle to the farthest landmark.
_LANDMARKS = 8
_WIDTH = 12  # In mm, of the Jacobian lesson's push.


def _registered(down: Any, right: Any, *, moving: np.ndarray, moving_labels: np.ndarray, **more: Any) -> Registration:
    brain = ventricles()
    field = np.stack(np.broadcast_arrays(down, right, brain.scan)[:2], axis=-1).astype(np.float32)
    sides = {"fixed": brain.scan, "fixed_labels": brain.mask(), "moving": moving, "moving_labels": moving_labels}
    return evaluate_registration(**sides, transform=field, field_format="voxel", spacing=1, **more)


def _warped(pair: Registration) -> Volume:
    warped = pair.grid and pair.warped(_AFTER, pair.grid)
    assert warped
    return warped


def _moves(pair: Registration) -> Volume:
    assert pair.grid
    return pictures.moves(pair, _AFTER, pair.grid)


def _example(pair: Registration, readings: list[Reading], panes: list[Pane], **more: Any) -> Example:
    return Example(pair.labels.of_method(_AFTER), readings, pair=pair, panes=panes, **more)


@lesson(
    REGISTRATION,
    "Landmarks and TRE",
    formulas="tre_mean",
    angle=slider("Rotation that is left (°)", 0, 12, 6),
    spread=choice("Landmarks", *_REACHES),
)
def landmarks(angle: float, spread: str) -> Example:
    """The landmarks land within a millimetre. Is the whole image that well aligned?

    The target registration error (TRE) is the distance from where a landmark lands to where it belongs. It says
    nothing of other places. A rotation's error grows with the distance from its centre, so landmarks near the middle
    show under a fifth of the worst error. Spread out, they show over half of it.

    Put landmarks wherever the alignment matters, and give the largest TRE beside the mean.
    """
    brain, turn = ventricles(), np.radians(angle)
    middle = np.array(brain.scan.shape) / 2
    rows, columns = np.indices(brain.scan.shape) - middle[:, None, None]
    down, right = (np.cos(turn) - 1) * rows + np.sin(turn) * columns, (np.cos(turn) - 1) * columns - np.sin(turn) * rows
    around = np.arange(_LANDMARKS) * 2 * np.pi / _LANDMARKS
    reaches = _REACHES[spread] * np.resize([1, 0.8], _LANDMARKS)
    points = middle + np.column_stack([np.sin(around), np.cos(around)]) * reaches[:, None]
    both = {"fixed_landmarks": points, "moving_landmarks": points, "landmark_space": "voxel"}
    pair = _registered(down, right, moving=brain.scan, moving_labels=brain.mask(), **both)
    mean, largest = read_pair(pair, "tre_mean"), read_pair(pair, "tre_max")
    worst = Reading("Worst anywhere", pair.gaps(pair.distance(_AFTER)).largest, largest.metric)
    assert pair.grid
    arrows = np.array([arrow[:2] for arrow in pictures.arrows(pair, _AFTER, pair.grid)])
    return _example(
        pair,
        [mean, largest, worst],
        [Pane("", _warped(pair))],
        remark="Each white dot is a landmark, and its arrow is its error.",
        arrows=arrows,
        chart=Dots("Landmark", "TRE (mm)", {"TRE": pair.landmarks.query("method == @_AFTER")["tre"].tolist()}),
    )


@lesson(REGISTRATION, "The Jacobian and folding", formulas="sdlogj folding", push=slider("Push (mm)", 0, 24, 18, 2))
def jacobian(push: float) -> Example:
    """A field pushes tissue aside. When does it stop being possible?

    The determinant of the Jacobian, det J, is the local change of size: 1 keeps it, and 0.5 halves it. Where it falls
    to 0 the grid folds over itself, which no tissue can do. SDlogJ, the spread of log det J, rises long before the
    first fold. The negated field does not undo the push, and the inverse error says by how much.

    Report the folding and SDlogJ beside every accuracy score.
    """
    brain = ventricles()
    right = push * bump(brain.polar(0, -4)[0], _WIDTH)
    negated = np.stack([0 * right, -right], axis=-1).astype(np.float32)
    pair = _registered(0, right, moving=brain.scan, moving_labels=brain.mask(), inverse=negated)
    readings = [
        read_pair(pair, key, plotted=key != "folding") for key in ("jacobian_min", "sdlogj", "folding", "ice_max")
    ]
    determinants = pair.jacobian(_AFTER)
    assert determinants
    panes = [
        Pane("The grid", _warped(pair), moves=_moves(pair)),
        Pane("det J", _warped(pair), determinants=determinants),
    ]
    return _example(pair, readings, panes, marked={"Fold": determinants.array <= 0}, has_outlines=False)


@lesson(
    REGISTRATION,
    "Across modalities",
    formulas="mse nmi",
    aligned=slider("Alignment (%)", 0, 100, 60, 10),
    twist=slider("Distortion away from the labels (mm)", 0, 14, 0),
)
def registration(aligned: float, twist: float) -> Example:
    """Fluid is dark in one modality and bright in the other. What shows that they are aligned?

    MSE and the correlation (NCC) expect like intensities, so both get worse as the alignment gets better. Mutual
    information (NMI) only asks whether one intensity predicts the other, and is highest when they are aligned. Labels
    see only their own boundaries: distort the image elsewhere, and Dice does not move while the field folds.

    Judge by labels and landmarks, and across modalities use NMI.
    """
    brain = ventricles()
    right = _OFFSET * aligned / 100 + twist * bump(brain.polar(*_FAR_FROM_THE_LABELS)[0], 6)
    pair = _registered(0, right, moving=moved(1.15 - brain.scan, 0, _OFFSET), moving_labels=brain.mask(right=_OFFSET))
    readings = [read_pair(pair, "dice_mean")._replace(name="Dice")]
    readings += [read_pair(pair, key, plotted=key != "folding") for key in ("mse", "ncc", "nmi", "folding")]
    determinants = pair.jacobian(_AFTER)
    assert pair.fixed.image and determinants
    panes = [Pane("Fixed: T1", pair.fixed.image), Pane("Warped: a simulated T2", _warped(pair), moves=_moves(pair))]
    return _example(pair, readings, panes, marked={"Fold": determinants.array <= 0})
