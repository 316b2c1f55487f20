"""The caller's data as kernels read it: in place, whatever its strides, in an order that a seed decides."""

from typing import Any, NamedTuple

import numpy as np

from halfmoon.kernels.jit import inline, routine
from halfmoon.kernels.machine import pointer_at, prefetch
from halfmoon.kernels.simd import VECTOR, Pointer, fill, load
from halfmoon.kernels.tiles import Tile


class Table(NamedTuple):
    """A matrix of float32 or float64. It holds only an address, so whoever makes one keeps the array alive."""

    address: int
    row_bytes: int
    column_bytes: int
    single: bool
    starts: int  # for compressed sparse rows, the addresses of the int64 row starts and column numbers; otherwise 0
    columns: int


class Rows(NamedTuple):
    inputs: Table
    targets: Table
    weights: Table  # one column
    size: int
    mean_weight: float
    order: int  # the address of a uint32 for each row, or 0 to present the rows as they are


def table_of(array: Any) -> Table:
    if isinstance(array, np.ndarray):
        return Table(array.ctypes.data, array.strides[0], array.strides[1], array.itemsize == 4, 0, 0)
    values = array.data  # are read as one long row
    return Table(
        values.ctypes.data,
        0,
        values.strides[0],
        values.itemsize == 4,
        array.indptr.ctypes.data,
        array.indices.ctypes.data,
    )


@inline
def _address(table: Table, row: int, column: int) -> int:
    return table.address + row * table.row_bytes + column * table.column_bytes


@inline
def cell(table: Table, row: int, column: int) -> Any:
    address = _address(table, row, column)
    return pointer_at(address, np.float32)[0] if table.single else pointer_at(address, np.float64)[0]


@inline
def cells(table: Table, row: int, column: int, precision: Pointer) -> Tile:
    """A vector of neighbouring cells, from a table whose rows are contiguous."""
    address, like = _address(table, row, column), fill(precision, VECTOR, 0)
    if table.single:
        return fill(precision, like, load(pointer_at(address, np.float32), like))
    return fill(precision, like, load(pointer_at(address, np.float64), like))


@inline
def fetch_cell(table: Table, row: int, column: int) -> None:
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


def random_bits(key: Any, counter: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood, 2014): 64 random bits that depend on nothing but two uint64 numbers."""
    z = key + (counter + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


_random_bits = inline(random_bits)


@routine
def shuffle_rows(rows: Rows, seed: int, epoch: int) -> None:
    """Fill the order with this epoch's permutation, by the inside-out shuffle of Fisher and Yates."""
    key = _random_bits(_random_bits(np.uint64(seed), np.uint64(0)), np.uint64(epoch))
    order, half = pointer_at(rows.order, np.uint32), np.uint64(32)
    for row in range(rows.size):
        place = (_random_bits(key, np.uint64(row)) >> half) * np.uint64(row + 1) >> half
        order[row] = order[place]
        order[place] = row
