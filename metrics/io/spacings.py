"""The voxel sizes that come with a batch: one for all its items, or a table with one for each."""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, Question, counted
from ..options import Protocol
from . import tensors

Spacing = tuple[float, ...] | None


class Rows(StrEnum):
    """What a table has a row for. A DataLoader turns a tuple for each item into a tensor for each axis."""

    ITEMS = "item"
    AXES = "axis"


class Spacings(NamedTuple):
    """A spacing for ``each`` item. If they came in tensors, ``rows`` says what those had a row for."""

    each: list[Spacing]
    rows: Rows | None = None


@lru_cache(maxsize=256)
def _parsed(row: tuple[float, ...]) -> Spacing:
    return Protocol(spacing=row).spacing


def read_spacings(given: Any, count: int, earlier: Rows | None, *, is_plain_batch: bool) -> Spacings:
    """The spacings of so many items, from one spacing for all or from a table of them.

    ``earlier`` batches may have shown what the table's rows are. ``is_plain_batch`` says that the batch is a tensor
    with no affine.
    """
    is_collated = _is_collated(given)
    table = given
    if is_collated:
        table = [tensor.tolist() for tensor in given]
    elif hasattr(given, "tolist"):
        table = given.tolist()
    is_table = isinstance(table, list | tuple) and table and np.ndim(table[0])
    if not is_table:
        return Spacings([Protocol(spacing=table).spacing] * count)

    rows = None
    if is_collated or tensors.is_tensor(given):
        rows = _rows_of(table, count) or earlier or _rows_of_a_square(given, table, is_plain_batch=is_plain_batch)
        if earlier is Rows.AXES and rows is not Rows.AXES and not is_collated:
            raise _which_rows()
    if rows is Rows.AXES:
        table = list(zip(*table, strict=True))
    if len(table) != count:
        raise InputError(f"The batch has {counted(count, 'item')}, and {counted(len(table), 'spacing')}.")
    return Spacings([_parsed(tuple(map(float, row))) for row in table], rows)


def _is_collated(given: object) -> bool:
    """Whether it is a list of tensors of one axis each, such as a DataLoader makes of tuples."""
    if not isinstance(given, list | tuple) or not given:
        return False
    return all(tensors.is_tensor(one) and one.ndim == 1 for one in given)


def _rows_of(table: Sequence[Sequence[float]], count: int) -> Rows | None:
    """What a table's shape says of its rows. A square one says nothing."""
    if len(table) == len(table[0]) == count:
        return None
    if len(table) != count and all(len(row) == count for row in table):
        return Rows.AXES
    return Rows.ITEMS


def _rows_of_a_square(given: Any, table: Sequence[Sequence[float]], *, is_plain_batch: bool) -> Rows | None:
    """What the rows are if there are as many items as axes. With None, they are taken as they come."""
    if not isinstance(given, list | tuple):
        # Collated numbers that were then stacked are in double precision. Scans of one kind have one size along each
        # axis, and two axes alike.
        is_double = given.element_size() == 8 and given.is_floating_point()
        is_one_kind = all(len(set(row)) == 1 for row in table) and len({row[0] for row in table}) == 2
        if is_double and len(table) == 3 and is_one_kind:
            return Rows.AXES
        return None
    if is_plain_batch:
        return Rows.AXES
    if np.array_equal(table, np.transpose(table)):
        return None
    raise _which_rows()


def _which_rows() -> Question:
    return Question(
        "This spacing could have a row for each item or for each axis.",
        "Give a list with a tuple for each item. From what a DataLoader collated, that is"
        " torch.stack(spacing, dim=1).tolist().",
    )
