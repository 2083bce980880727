"""Reducing an array or a tensor where it lies, so that of one on a GPU only its runs are copied."""

import itertools
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels import classes
from ..kernels.pool import CORES, parallel_map
from ..masks.mask import ValueRuns

Array = Any  # NumPy's, or a tensor of PyTorch's on a device.
_THREADS_FROM = 1 << 20  # Values.


def is_tensor(source: object) -> bool:
    return any(kind.__module__.partition(".")[0] == "torch" for kind in type(source).__mro__)


def as_array(source: Any) -> Array:
    """A tensor on the CPU becomes a view for NumPy, and any other stays where it is, without its metadata."""
    if not is_tensor(source):
        return np.asarray(source)
    tensor = (source.as_tensor() if hasattr(source, "as_tensor") else source).detach()
    if str(tensor.layout) != "torch.strided":
        tensor = tensor.to_dense()
    if tensor.device.type != "cpu":
        return tensor
    return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()


def copied_to_host(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else as_array(array.cpu())


def is_floating(array: Array) -> bool:
    return array.dtype.kind == "f" if isinstance(array, np.ndarray) else array.is_floating_point()


def not_a_number(name: str) -> InputError:
    return InputError(f"{name} holds NaN, so it looks like a failed prediction.")


def argmax(batch: Array, name: str) -> Array:
    """Over the second axis, in the smallest type that holds it."""
    count = batch.shape[1]
    if not isinstance(batch, np.ndarray):
        import torch

        largest, labels = (batch.byte() if batch.dtype == torch.bool else batch).max(dim=1)
        if largest.isnan().any():
            raise not_a_number(name)
        return labels.to(torch.uint8 if count <= 256 else torch.int32)
    # In the order in which the voxels are stored, so that nothing is copied unless channels are the fastest.
    order = sorted(range(2, batch.ndim), key=lambda axis: -abs(batch.strides[axis]))
    stored, kind = (
        batch.transpose(0, 1, *order),
        np.float32 if batch.dtype == np.float16 else batch.dtype.newbyteorder("="),
    )
    flat = np.require(stored, kind, ["C", "W"]).reshape(len(batch), count, -1)
    labels = np.empty((len(flat), flat.shape[2]), np.min_scalar_type(count - 1))
    cuts = np.linspace(0, flat.shape[2], 1 + max(CORES // len(flat), 1)).astype(int).tolist()
    jobs = itertools.product(range(len(flat)), itertools.pairwise(cuts))
    is_large = flat[0].size > _THREADS_FROM

    def count_unordered(job: tuple[int, tuple[int, int]]) -> int:
        item, (first, stop) = job
        return classes.argmax(flat[item], first, stop, labels[item])

    if any(parallel_map(count_unordered, jobs, worthwhile=is_large)):
        raise not_a_number(name)
    return labels.reshape(len(flat), *stored.shape[2:]).transpose(0, *np.argsort(order) + 1)


def runs_of(array: Array, shape: tuple[int, ...]) -> ValueRuns:
    """Of its values in C's order, as a volume of this shape."""
    if isinstance(array, np.ndarray):
        flat = np.ascontiguousarray(array, np.float32 if array.dtype == np.float16 else None).reshape(1, 1, -1)
        found = ValueRuns.scan(flat)
        return ValueRuns(found.starts, found.values, shape, (0, 1, 2))
    import torch

    values = array.reshape(-1)
    changes = torch.nonzero(values[1:] != values[:-1])[:, 0] + 1
    starts = torch.cat([changes.new_zeros(1), changes])
    kept = copied_to_host(values[starts])
    return ValueRuns(np.append(starts.cpu().numpy(), len(values)), kept, shape, (0, 1, 2))
