"""Images, tensors and arrays in memory. No library is imported to recognise its objects."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.grid import LPS_TO_RAS
from . import files
from .meta_tensors import placed_affine, why_stale
from .raster import Raster, build_affine
from .tensors import Tensor, as_array


def from_object(source: Any, role: str) -> Raster:
    """A raster from an image of nibabel, SimpleITK or ANTsPy, a tensor, or anything that NumPy makes an array of."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "nibabel" in libraries and hasattr(source, "dataobj"):
        from .formats import nifti

        if source.in_memory or not source.get_filename():
            return nifti.from_image(source, role)
        path = Path(source.get_filename())
        with files.reading(path):
            return nifti.from_image(source, path.name)
    if "SimpleITK" in libraries:
        from .formats import itk

        return itk.from_image(source, role)
    if "ants" in libraries:
        return _from_ants(source, role)
    if "torch" in libraries:
        return _from_tensor(source, role)
    try:
        array = np.asarray(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"{role.capitalize()} is not a path, an image or an array: {error}") from None
    return Raster(role, array)


def _from_ants(image: Any, role: str) -> Raster:
    """ANTsPy's arrays are x, y, z and then components, in ITK's LPS."""
    array = image.numpy()
    if image.dimension == 2:
        array = array[:, :, None]
    steps = np.asarray(image.direction) * image.spacing
    return Raster(role, array, LPS_TO_RAS @ build_affine(steps[:3, :3], image.origin[:3]))


def _from_tensor(source: Tensor, role: str) -> Raster:
    array = as_array(source.detach().cpu())
    meta = getattr(source, "meta", {})
    if "affine" not in meta:
        return Raster(role, array)
    affine = np.asarray(meta["affine"].cpu(), dtype=float)
    if source.is_batch and len(array) > 1:
        raise InputError(f"{role.capitalize()} is a batch of {len(array)}.", fix="Give one case at a time.")
    if source.is_batch:
        array = array[0]
        affine = affine.reshape(affine.shape[-2:])
    if (placed := placed_affine(affine, meta)) is None:
        return Raster(role, array)
    axes, has_channels_first = _layout(array, meta, len(affine) - 1)
    reason = why_stale(source, axes, channels_last=array.ndim > axes and not has_channels_first)
    if has_channels_first:
        array = np.moveaxis(array, 0, -1)
    if axes == 2:
        array = array[:, :, None]
    return Raster(role, array, placed, why_stale=reason)


def _layout(array: np.ndarray, meta: dict[str, Any], axes: int) -> tuple[int, bool]:
    """How many axes are space, and whether channels come before them.

    MONAI's transforms keep channels first. A volume that was only loaded has none, or has them last.
    """
    loaded = tuple(np.ravel(np.asarray(meta.get("spatial_shape", ()))).tolist())
    if loaded and array.shape[: len(loaded)] == loaded:
        return len(loaded), False
    is_flat = axes == 2 or len(loaded) == 2 or array.ndim == 2 or (array.ndim == 3 and len(array) == 1)
    axes = 2 if is_flat else 3
    return axes, array.ndim > axes
