"""Arrays and PyTorch's tensors alike. A tensor on a GPU is reduced there, so that only its runs are copied."""

import itertools
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels import classes
from ..kernels.pool import CORES, parallel_map
from ..masks.mask import ValueRuns

# PyTorch is optional, so its types cannot be named.
Tensor = Any
Array = Any  # NumPy's array, or a tensor on any device.
_THREADS_FROM = 1 << 20  # Values.


def is_tensor(source: object) -> bool:
    return any(kind.__module__.partition(".")[0] == "torch" for kind in type(source).__mro__)


def as_array(source: Array) -> Array:
    """A tensor on the CPU becomes a view for NumPy, and any other stays where it is, without its metadata."""
    if not is_tensor(source):
        return np.asarray(source)
    tensor = source
    if hasattr(tensor, "as_tensor"):
        tensor = tensor.as_tensor()
    tensor = tensor.detach()
    if str(tensor.layout) != "torch.strided":
        tensor = tensor.to_dense()
    if tensor.device.type != "cpu":
        return tensor
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()  # NumPy has no bfloat16, and the kernels no float16.
    return tensor.numpy()


def copied_to_host(array: Array) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    return as_array(array.cpu())


def is_floating(array: Array) -> bool:
    if isinstance(array, np.ndarray):
        return array.dtype.kind == "f"
    return array.is_floating_point()


def not_a_number(name: str) -> InputError:
    return InputError(f"{name} holds NaN, so it looks like a failed prediction.")


def argmax(batch: Array, name: str) -> Array:
    """Each voxel's largest channel, in the smallest type that holds its number. Channels are the second axis."""
    if isinstance(batch, np.ndarray):
        return _argmax_of_array(batch, name)
    return _argmax_of_tensor(batch, name)


def _argmax_of_tensor(batch: Tensor, name: str) -> Tensor:
    import torch

    if batch.dtype == torch.bool:
        batch = batch.byte()
    largest, labels = batch.max(dim=1)
    if largest.isnan().any():
        raise not_a_number(name)
    if batch.shape[1] <= 256:
        return labels.to(torch.uint8)
    return labels.to(torch.int32)


def _argmax_of_array(batch: np.ndarray, name: str) -> np.ndarray:
    count = batch.shape[1]
    # In the order in which the voxels are stored, so that nothing is copied unless channels are the fastest.
    order = sorted(range(2, batch.ndim), key=lambda axis: -abs(batch.strides[axis]))
    stored = batch.transpose(0, 1, *order)
    dtype = batch.dtype.newbyteorder("=")
    if batch.dtype == np.float16:
        dtype = np.dtype(np.float32)
    flat = np.require(stored, dtype, ["C", "W"]).reshape(len(batch), count, -1)
    labels = np.empty((len(flat), flat.shape[2]), np.min_scalar_type(count - 1))
    cuts = np.linspace(0, flat.shape[2], 1 + max(CORES // len(flat), 1)).astype(int).tolist()
    jobs = itertools.product(range(len(flat)), itertools.pairwise(cuts))
    is_large = flat[0].size > _THREADS_FROM

    def label_part(job: tuple[int, tuple[int, int]]) -> int:
        """Fill in the labels of a stretch of one item's voxels, and count the NaNs."""
        item, (first, stop) = job
        return classes.argmax(flat[item], first, stop, labels[item])

    if any(parallel_map(label_part, jobs, worthwhile=is_large)):
        raise not_a_number(name)
    return labels.reshape(len(flat), *stored.shape[2:]).transpose(0, *np.argsort(order) + 1)


def runs_of(array: Array, shape: tuple[int, ...]) -> ValueRuns:
    """The runs of an array's values, taken in C's order as a volume of this shape."""
    if isinstance(array, np.ndarray):
        if array.dtype == np.float16:
            array = array.astype(np.float32, order="C")
        found = ValueRuns.scan(np.ascontiguousarray(array).reshape(1, 1, -1))
        return ValueRuns(found.starts, found.values, shape, (0, 1, 2))
    import torch

    values = array.reshape(-1)
    changes = torch.nonzero(values[1:] != values[:-1])[:, 0] + 1
    starts = torch.cat([changes.new_zeros(1), changes])
    kept = copied_to_host(values[starts])
    return ValueRuns(np.append(starts.cpu().numpy(), len(values)), kept, shape, (0, 1, 2))
