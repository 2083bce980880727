"""Files for a case that was scored in memory, so that another process can read it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..case.result import Result
from ..errors import InputError
from ..geometry.grid import Frame, Grid
from ..io.objects import from_object
from ..io.read import Source, is_path
from ..masks.mask import paint
from ..masks.segmentation import Segmentation
from ..study.running.loading import load_one
from ..study.study import Inputs, Study


def _with_inputs(study: Study, convert: Callable[[str, str, Source], Source]) -> Study:
    """Of one case. ``convert`` takes the method, which is empty for a shared input, the role and the source."""

    def converted(inputs: Inputs) -> Any:
        shared = {role: convert("", role, one) for role, one in inputs.shared.items()}
        methods = {
            name: {role: convert(study.protocol.origin_of(name)[0], role, one) for role, one in given.items()}
            for name, given in inputs.methods.items()
        }
        return replace(inputs, shared=shared, methods=methods)

    return replace(study, sources=converted(study.sources), cases=(converted(study.cases[0]),))


def without_arrays(study: Study) -> Study:
    """So that a result does not keep its volumes in memory."""
    return _with_inputs(study, lambda method, role, source: source if is_path(source) else None)


def on_disk(result: Result, study: Study, folder: Path) -> Study:
    """With files of the masks that were read from its arrays. They must give the result's own scores."""
    numbers = {method: number for number, method in enumerate(study.originals)}
    saved: dict[tuple[str, str], Path] = {}

    def save(method: str, role: str) -> Path:
        stem = folder / (f"prediction_{numbers[method] + 1}" if method else role)
        if role == "image":
            image = from_object(result.case.image_source, "the image")
            return _save(stem, image.array, None if image.affine is None else image.grid(image.array.shape[:3]))
        if role not in ("reference", "prediction"):
            raise _refusal()
        side = result.case.predictions[method or study.methods[0]].stored[bool(method)]
        return _save(stem, _as_array(side), None if side.grid.frame is Frame.INDEX else side.grid)

    def convert(method: str, role: str, source: Source) -> Source:
        if source is None and (method, role) not in saved:
            saved[method, role] = save(method, role)
        return source or saved[method, role]

    copy = _with_inputs(study, convert)
    protocol = copy.protocol
    for method in (
        method for method, role in saved if role == "prediction" and protocol.of_method(method).expects_scores
    ):
        protocol = protocol.with_method_options(method, threshold=None, values=None)
    copy = replace(copy, protocol=protocol)
    try:
        is_faithful = load_one(copy).table.equals(result.table)
    except InputError:
        is_faithful = False
    if not is_faithful:
        raise _refusal()
    return copy


def _refusal() -> InputError:
    return InputError("The dashboard cannot take these arrays over.", "Save them as files, or use show().")


def _as_array(side: Segmentation) -> np.ndarray:
    """A label map or, where structures overlap, a last axis of channels."""
    shape, masks = side.grid.shape, side.masks
    if side.unlabelled().size + sum(mask.size for mask in masks.values()) == side.grid.size:
        array = paint([(mask, code) for code, mask in enumerate(masks.values(), 1)], side.order, (0, 0, 0), shape)
        labels = np.array([side.background, *masks])
        array = labels.astype(np.result_type(*map(np.min_scalar_type, (labels.min(), labels.max()))))[array]
    else:
        array = np.zeros((*shape, max(masks)), np.uint8)
        for label, mask in masks.items():
            array[..., label - 1] = mask.to_array((0, 0, 0), shape)
    return array[:, :, 0] if side.has_two_axes and side.grid.frame is Frame.INDEX else array


def _save(stem: Path, array: np.ndarray, grid: Grid | None) -> Path:
    if grid is None:
        np.save(path := stem.with_suffix(".npy"), array)
        return path
    from ..io.formats import nifti

    (path := stem.with_suffix(".nii")).write_bytes(nifti.to_bytes(array, grid, "", compressed=False))
    return path
