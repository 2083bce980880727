"""Loading a case: one reference, the predictions of one or more methods, and perhaps the image."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from ..errors import InputError, unreadable
from ..failures.neighbours import Neighbours
from ..geometry.grid import Frame, Grid
from ..geometry.volume import Volume
from ..io.decoding.reading import REFERENCE, Reading, source_of
from ..io.formats.containers import Wanted
from ..io.frames import check_frames
from ..io.interpreter import Interpreter
from ..io.labels import Examined, Labels, examine
from ..io.raster import chosen_frame
from ..io.read import Source, is_path, read_image
from ..kernels.lazy import lazy
from ..masks.alignment import align, check_frames_of_reference
from ..masks.cleaning import cleaned
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..masks.structure import Structure
from ..options import Key, Protocol
from .matching import Matched, match
from .panel import Drawn, Panel
from .rasterising import needs_scan, rasterised, rasterised_alone

Matching = Callable[[Segmentation, Segmentation, Protocol], Matched]
AS_RATER = "\0"  # Before a rater's name, while its file is read beside the methods'.
_NOTICEABLE_SHEAR = 0.05  # Degrees. Less than this is the rounding of a header.
_UID = re.compile(r"[12](\.\d+){6,}")
_UNSTRETCHED = np.eye(4)
_THREADS_FROM_BYTES = 1 << 18  # A smaller array is scanned before a thread has started.


@dataclass(frozen=True, eq=False)
class AlignedPrediction:
    """The reference and one method's prediction, on one grid, with their structures matched.

    ``stored`` holds both segmentations as they were read, before they were aligned. ``stretch`` takes the
    files' world to the grid's, which differs only under a spacing given by hand.

    With raters, ``disputed`` is where they disagree, by label. ``drawn`` is the prediction as it is set beside each of
    them, and ``human`` says which of them it is, if any.
    """

    grid: Grid
    structures: tuple[Structure, ...]
    labels: tuple[Structure, ...]
    ignored: Mask
    notes: tuple[str, ...]
    stored: tuple[Segmentation, Segmentation]
    stretch: np.ndarray
    disputed: Mapping[Key, Mask] = field(default_factory=dict)
    drawn: Drawn = field(default_factory=dict)
    human: str | None = None

    @lazy
    def neighbours(self) -> Neighbours:
        """One that was not chosen, and that only one side has, is taken for a drawing aid such as a planning ring."""
        chosen = {one.label for one in self.structures}
        return Neighbours([one for one in self.labels if one.label in chosen or (one.reference and one.prediction)])


@dataclass(frozen=True, eq=False)
class Case:
    """Each method's prediction beside the reference. ``readings`` say how each source's files were read."""

    name: str
    predictions: Mapping[str, AlignedPrediction]
    image_source: Source = None
    errors: Mapping[str, InputError] = field(default_factory=dict)
    frame: int | None = None
    panel: Panel | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)

    @lazy
    def image(self) -> Volume | None:
        """Read when first asked for, as scores do not need it."""
        if self.image_source is None:
            return None
        return self.fit_image(read_image(self.image_source, uneven=True, frame=self.frame))

    def fit_image(self, image: Volume) -> Volume:
        """The image in the world of this case's labels."""
        aligned = next(iter(self.predictions.values()))
        reference = aligned.stored[0]
        check_frames_of_reference(reference.name, reference.frame_of_reference, image.name, image.frame_of_reference)
        if self.frame is not None and aligned.grid.ndim < image.grid.ndim:
            image = _frame_of(image, self.frame, aligned.grid)
        if image.grid.frame is aligned.grid.frame is Frame.PATIENT:
            return replace(image, grid=replace(image.grid, affine=aligned.stretch @ image.grid.affine))
        return image.beside(aligned.grid)


def _frame_of(image: Volume, frame: int, plane: Grid) -> Volume:
    """One time point of a 2D scan. Time is its last axis, but may be the first in a bare array."""
    is_bare = image.grid.frame is Frame.INDEX
    time_axis = 2
    if is_bare and image.grid.shape[:2] != plane.shape[:2]:
        time_axis = 0
    frames = np.moveaxis(image.array, time_axis, 0)
    array = frames[chosen_frame(frame, len(frames), image.name)][:, :, None]
    grid = Grid.of_array(array.shape[:2]) if is_bare else image.grid
    return replace(image, array=array, grid=replace(grid, shape=array.shape[:3]))


def openers(
    reference: Source, predictions: Mapping[str, Source], protocol: Protocol
) -> dict[str, Callable[[], Examined]]:
    """By source, a function that opens and examines its file. Post-processed methods share their original's."""

    def open_prediction(method: str) -> Examined:
        source = predictions[method]
        own = protocol.of_method(method)
        if protocol.frame is not None and is_path(reference) and is_path(source):
            check_frames(reference, source, own)
        return examine(source, "the prediction", own, Wanted.PREDICTION)

    given = {source_for(method, protocol): method for method in predictions if predictions[method] is not None}
    found = {source: partial(open_prediction, method) for source, method in given.items()}
    return {REFERENCE: partial(examine, reference, "the reference", protocol), **found}


def source_for(method: str, protocol: Protocol) -> str:
    """The source whose reading holds for a method's files, or for a rater's."""
    if method.startswith(AS_RATER):
        return f"raters {method.removeprefix(AS_RATER)}"
    return source_of(protocol.origin_of(method)[0])


def load_case(
    name: str,
    reference: Source,
    predictions: Mapping[str, Source],
    protocol: Protocol,
    image: Source = None,
    *,
    keep_going: bool = False,
    matching: Matching = match,
    interpreter: Interpreter | None = None,
) -> Case:
    """Read, align and match. Each file is read once, and all of them side by side.

    A prediction of None is an empty one. With ``keep_going``, one that cannot be used goes into the errors. The
    interpreter returns a source's error in place of its labels, so that one bad file does not stop the others.
    """

    @cache
    def scan() -> Volume | None:
        if image is None:
            return None
        try:
            return read_image(image, uneven=True, frame=protocol.frame)
        except InputError as cause:
            raise unreadable("The image", cause) from cause.__cause__

    is_small = isinstance(reference, np.ndarray) and reference.nbytes < _THREADS_FROM_BYTES
    interpreter = interpreter or Interpreter()
    read = interpreter.read(openers(reference, predictions, protocol), protocol, in_parallel=not is_small)
    drawn = read[REFERENCE]
    if isinstance(drawn, Exception):
        raise unreadable("The reference", drawn) from drawn.__cause__
    answers = [read.get(source_for(method, protocol)) for method in predictions]
    # All methods must share a unit, so a reference in pixels keeps it unless every method has a voxel size.
    # For a file that cannot be known, as further methods may be scored against it later.
    if isinstance(drawn, Segmentation) and not protocol.spacing:
        drawn = replace(drawn, keeps_unit=is_path(reference) or not all(map(_has_voxel_size, answers)))
    aligned = {}
    errors = {}
    for method, answer in zip(predictions, answers, strict=True):
        try:
            if isinstance(answer, Exception):
                raise unreadable(_what_is_read(method), answer) from answer.__cause__
            own_scan = None
            if needs_scan(drawn) or needs_scan(answer):
                own_scan = scan()
            aligned[method] = align_prediction(drawn, answer, protocol.of_method(method), own_scan, matching)
        except InputError as error:
            if not keep_going:
                raise
            errors[method] = error.with_traceback(None)
    _check_one_unit(aligned)
    return Case(name, aligned, image, errors, protocol.frame, readings=dict(interpreter.readings))


def _what_is_read(method: str) -> str:
    """As the subject of a sentence. A rater's labels are read as a method's are, but are no prediction."""
    return "The file" if method.startswith(AS_RATER) else "The prediction"


def _check_one_unit(aligned: Mapping[str, AlignedPrediction]) -> None:
    """A reference with no header takes each prediction's voxel size, which could leave the methods in two units."""
    by_unit = {one.grid.unit: method for method, one in aligned.items()}
    if len(by_unit) > 1:
        raise InputError(
            f"The reference has no voxel size. {by_unit['mm']} states one, but {by_unit['px']} does not.",
            "Give the spacing, so that all are in mm.",
            [{"spacing": None}],
        )


def align_prediction(
    reference: Labels,
    prediction: Labels | None,
    protocol: Protocol,
    scan: Volume | None = None,
    matching: Matching = match,
) -> AlignedPrediction:
    """Put both sides on one grid and match their structures. A prediction of None is an empty one."""
    if prediction is None:
        reference = rasterised_alone(reference, scan)
        note = "There is no prediction file, so every structure is missed."
        prediction = replace(reference, name="", masks={}, axis_order=None, notes=(note,))
        protocol = protocol.under(mapping=None, contour_grid=None)
    reference = _with_readable_name(reference, "the reference")
    prediction = _with_readable_name(prediction, "the prediction")
    stored = rasterised(reference, prediction, protocol, scan)
    reference, prediction = align(*_told_apart(*stored), protocol)
    grid, on_grid = _scoring_grid(reference, protocol)
    notes = reference.notes + prediction.notes + on_grid
    if protocol.step:
        prediction = cleaned(prediction, grid, protocol.step)
    matched = matching(reference, prediction, protocol)
    notes = tuple(dict.fromkeys(notes + matched.notes))
    stretch = _UNSTRETCHED
    if grid is not reference.grid:
        stretch = grid.affine @ np.linalg.inv(reference.grid.affine)
    return AlignedPrediction(grid, matched.structures, matched.labels, matched.ignored, notes, stored, stretch)


def _scoring_grid(reference: Segmentation, protocol: Protocol) -> tuple[Grid, tuple[str, ...]]:
    """The aligned reference's grid under any spacing that was given, and notes on what bears on its distances."""
    grid = reference.grid
    notes = []
    if protocol.spacing:
        if grid.unit == "mm":
            notes.append(f"The given spacing replaces the one in the header, {grid}.")
        grid = grid.with_spacing(protocol.spacing)
    if grid.shear > _NOTICEABLE_SHEAR:
        notes.append(
            f"The axes of {reference.name} are sheared by {grid.shear:.2g}°. Distances are true ones, and so differ"
            " from those of tools that use the voxel size alone."
        )
    return grid, tuple(notes)


def _with_readable_name(side: Labels, role: str) -> Labels:
    """A file that is named by a DICOM UID goes by its role in the notes."""
    if _UID.search(side.name):
        return replace(side, name=role)
    return side


def _told_apart(reference: Segmentation, prediction: Segmentation) -> tuple[Segmentation, Segmentation]:
    """With different names for the notes, since a case's files often have the same one."""
    if reference.name == prediction.name:
        reference = replace(reference, name=f"{reference.name} (reference)")
        prediction = replace(prediction, name=f"{prediction.name} (prediction)")
    return reference, prediction


def _has_voxel_size(side: object) -> bool:
    return isinstance(side, Segmentation) and side.grid.unit == "mm"
