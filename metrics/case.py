"""A case: one reference, the predictions of one or more methods, and perhaps the image."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from .alignment import align, check_frames_of_reference
from .errors import InputError
from .grid import Frame, Grid
from .io import files
from .io.channels import may_have_channels, to_segmentation
from .io.names import find_dataset, with_names
from .io.raster import Raster
from .io.read import Opened, Source, is_path, open_source, read_image, read_reference
from .io.rtstruct import Contours
from .kernels.pool import spread
from .lazy import lazy
from .mask import Mask
from .matching import Structure, match
from .protocol import Protocol
from .segmentation import Segmentation
from .volume import Volume


@dataclass(frozen=True, eq=False)
class Pair:
    """The reference and one method's prediction, on one grid, with their structures matched.

    ``stored`` holds both segmentations as they were read, before they were aligned. ``stretch`` takes the
    files' world to the grid's, which differs only under a spacing given by hand.
    """

    grid: Grid
    structures: tuple[Structure, ...]
    labels: tuple[Structure, ...]
    ignored: Mask
    notes: tuple[str, ...]
    stored: tuple[Segmentation, Segmentation]
    stretch: np.ndarray


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    pairs: Mapping[str, Pair]
    image_source: Source = None
    errors: Mapping[str, InputError] = field(default_factory=dict)

    @lazy
    def image(self) -> Volume | None:
        """Read when first asked for, as scores do not need it."""
        return None if self.image_source is None else self.fit_image(read_image(self.image_source))

    def fit_image(self, image: Volume) -> Volume:
        """The image in the world of this case's labels."""
        pair = next(iter(self.pairs.values()))
        reference = pair.stored[0]
        check_frames_of_reference(reference.name, reference.frame_of_reference, image.name, image.frame_of_reference)
        if image.grid.frame is pair.grid.frame is Frame.PATIENT:
            return replace(image, grid=replace(image.grid, affine=pair.stretch @ image.grid.affine))
        return image.beside(pair.grid)


def name_methods(predictions: Source) -> dict[str, Source]:
    """From one prediction, a list or a dictionary. Methods are called by their files, or the folders that differ."""
    if isinstance(predictions, Mapping):
        return {str(method): source for method, source in predictions.items()}
    if not isinstance(predictions, list | tuple) or not all(map(is_path, predictions)):
        return {files.stem(files.as_path(predictions)) if is_path(predictions) else "prediction": predictions}
    paths = [files.as_path(path) for path in predictions]
    spellings = [[files.stem(path) for path in paths]]
    spellings += [list(folders) for folders in zip(*(path.parts[::-1] for path in paths), strict=False)]
    spellings.append([f"{files.stem(path)} {number}" for number, path in enumerate(paths, 1)])
    return dict(zip(next(names for names in spellings if len(set(names)) == len(paths)), paths, strict=True))


def make_protocol(reference: Source, names: Source = None, **choices: object) -> tuple[Protocol, tuple[str, ...]]:
    """The protocol with the names of a table or of nnU-Net's dataset.json, and a note if that was found."""
    if names is not None and not is_path(names):
        return Protocol(names=names, **choices), ()  # type: ignore[arg-type]
    protocol = Protocol(**choices)  # type: ignore[arg-type]
    if names is not None:
        return with_names(protocol, os.fspath(names)), ()
    if is_path(reference) and (table := find_dataset(files.as_path(reference))):
        return with_names(protocol, table), ("Names, regions and the ignore label come from dataset.json.",)
    return protocol, ()


def load_case(
    reference: Source,
    predictions: Mapping[str, Source],
    protocol: Protocol,
    image: Source = None,
    *,
    keep_going: bool = False,
) -> Case:
    """Read, align and match. Each file is read once, and all of them side by side.

    With ``keep_going``, a prediction of None is an empty one, and one that cannot be used goes into the errors.
    """
    if not predictions:
        raise InputError("There is no prediction to score.")

    def read(source: Source, is_reference: bool) -> Opened | InputError | None:
        try:
            if is_reference:
                return read_reference(source, "the reference", protocol)
            if source is None and keep_going:
                return None
            opened = open_source(source, "the prediction", protocol)
            if not isinstance(opened, Raster) or may_have_channels(opened, protocol):
                return opened  # Where its channels are can depend on the reference's grid.
            return to_segmentation(opened, protocol)
        except InputError as error:
            if is_reference or not keep_going:
                raise
            return error.with_traceback(None)

    sources = [(reference, True), *((source, False) for source in predictions.values())]
    drawn, *answers = spread(lambda job: read(*job), sources)
    assert isinstance(drawn, Segmentation | Contours)
    pairs, errors = {}, {}
    for method, answer in zip(predictions, answers, strict=True):
        try:
            if isinstance(answer, InputError):
                raise answer
            pairs[method] = make_pair(drawn, answer, protocol, image)
        except InputError as error:
            if not keep_going:
                raise
            errors[method] = InputError(error.problem, error.fix, error.remedies)
    return Case(files.stem(files.as_path(reference)) if is_path(reference) else "case", pairs, image, errors)


def make_pair(
    reference: Segmentation | Contours, prediction: Opened | None, protocol: Protocol, image: Source = None
) -> Pair:
    if prediction is None:
        reference = _filled(reference, reference, image)
        prediction = replace(
            reference, name="", masks={}, notes=("There is no prediction file, so every structure is missed.",)
        )
        protocol = replace(protocol, mapping=())
    if isinstance(prediction, Raster):
        partner = reference.grid if isinstance(reference, Segmentation) else None
        prediction = to_segmentation(prediction, protocol, partner)
    stored = _filled(reference, prediction, image), _filled(prediction, reference, image)
    ours, theirs = align(*stored, protocol)
    grid, notes = ours.grid, ours.notes + theirs.notes
    if protocol.spacing:
        if grid.frame is not Frame.INDEX:
            notes += (f"The given spacing replaces the one in the header, {grid}.",)
        grid = grid.with_spacing(protocol.spacing)
    matched = match(ours, theirs, protocol)
    notes = tuple(dict.fromkeys(notes + matched.notes))
    stretch = grid.affine @ np.linalg.inv(ours.grid.affine)
    return Pair(grid, matched.structures, matched.labels, matched.ignored, notes, stored, stretch)


def _filled(side: Segmentation | Contours, other: Segmentation | Contours, image: Source) -> Segmentation:
    """Contours are filled on the scan's grid, or else on the other side's."""
    if isinstance(side, Segmentation):
        return side
    if image is not None:
        scan = read_image(image)
        check_frames_of_reference(scan.name, scan.frame_of_reference, side.name, side.frame_of_reference)
        if isinstance(other, Contours) or scan.frame_of_reference:
            return side.rasterised(scan.grid, scan.name)
    if isinstance(other, Segmentation):
        check_frames_of_reference(other.name, other.frame_of_reference, side.name, side.frame_of_reference)
        return side.rasterised(other.grid, other.name)
    raise InputError(
        f"{side.name} and {other.name} both hold contours, which have no grid of their own.",
        fix="Give the scan that they were drawn on (--image).",
    )
