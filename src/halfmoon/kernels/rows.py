"""The caller's data as kernels read it: in place, whatever its strides, in any order."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from halfmoon.kernels.jit import inline
from halfmoon.kernels.layout import Array
from halfmoon.kernels.machine import pointer_at, prefetch
from halfmoon.kernels.simd import VECTOR, Pointer, fill, load
from halfmoon.kernels.tiles import Tile


class StridedArray(NamedTuple):
    """A matrix of float32 or float64. It holds only an address, so whoever makes one keeps the array alive."""

    address: int
    row_bytes: int
    column_bytes: int
    single: int  # 1 for float32
    starts: int  # for compressed sparse rows, the addresses of the int64 row starts and column numbers; otherwise 0
    columns: int


class Rows(NamedTuple):
    inputs: StridedArray
    targets: StridedArray
    weights: StridedArray  # one column
    size: int
    mean_weight: float
    order: int  # the address of a uint32 for each row, or 0 to present the rows as they are


def address_of(array: Array) -> int:
    """As PyArray_DATA in NumPy's C interface. `array.ctypes.data` takes longer than predicting a row."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


def table_fields(array: Any) -> tuple[int, int, int, int, int, int]:
    """Those of the `StridedArray` of an array or sparse matrix."""
    if isinstance(array, np.ndarray):
        return address_of(array), array.strides[0], array.strides[1], int(array.itemsize == 4), 0, 0
    values, starts, columns = array.data, address_of(array.indptr), address_of(array.indices)
    return address_of(values), 0, values.strides[0], int(values.itemsize == 4), starts, columns  # as one long row


@inline
def _address(table: StridedArray, row: int, column: int) -> int:
    return table.address + row * table.row_bytes + column * table.column_bytes


@inline
def cell(table: StridedArray, row: int, column: int) -> Any:
    address = _address(table, row, column)
    return pointer_at(address, np.float32)[0] if table.single else pointer_at(address, np.float64)[0]


@inline
def cells(table: StridedArray, row: int, column: int, precision: Pointer) -> Tile:
    """A vector of neighbouring cells, along whichever way the table is contiguous."""
    address, like = _address(table, row, column), fill(precision, VECTOR, 0)
    if table.single:
        return fill(precision, like, load(pointer_at(address, np.float32), like))
    return fill(precision, like, load(pointer_at(address, np.float64), like))


@inline
def is_contiguous(table: StridedArray) -> bool:
    return table.column_bytes == (4 if table.single else 8)


@inline
def is_by_columns(table: StridedArray) -> bool:
    return table.row_bytes == (4 if table.single else 8)


@inline
def copy_column(table: StridedArray, column: int, order: int, first: int, count: int, out: Pointer) -> None:
    """The cells at `count` positions of the order. Each kind of table has a loop to itself, which tests nothing."""
    top = _address(table, 0, column)
    if table.single:
        _copy_cells(top, table.row_bytes, np.float32, order, first, count, out)
    else:
        _copy_cells(top, table.row_bytes, np.float64, order, first, count, out)


@inline
def _copy_cells(top: int, row_bytes: int, kind: Any, order: int, first: int, count: int, out: Pointer) -> None:
    if order:
        for r in range(count):
            out[r] = pointer_at(top + np.int64(pointer_at(order, np.uint32)[first + r]) * row_bytes, kind)[0]
    else:
        for r in range(count):
            out[r] = pointer_at(top + (first + r) * row_bytes, kind)[0]


@inline
def add_sparse_row(table: StridedArray, row: int, out: Pointer, step: int) -> None:
    starts, places = pointer_at(table.starts, np.int64), pointer_at(table.columns, np.int64)
    for k in range(starts[row], starts[row + 1]):
        out[places[k] * step] += cell(table, 0, k)


@inline
def fetch_cell(table: StridedArray, row: int, column: int) -> None:
    prefetch(_address(table, row, column))


@inline
def row_at(order: int, position: int) -> Any:
    """The row presented at this position of an epoch."""
    return np.int64(pointer_at(order, np.uint32)[position]) if order else position


@inline
def fetch_ahead(rows: Rows, position: int) -> None:
    """Ask for a row that is soon to be presented, since the processor cannot guess a shuffled order."""
    if rows.order and position < rows.size:
        row = row_at(rows.order, position)
        fetch_cell(rows.inputs, row, 0)
        fetch_cell(rows.targets, row, 0)
