"""Matrix products for blocks that fit the cache, with their sums held in tiles of registers."""

from typing import Any, NamedTuple

from halfmoon.kernels.jit import inline, routine
from halfmoon.kernels.native import REGISTERS
from halfmoon.kernels.simd import (
    VECTOR,
    Pointer,
    fill,
    head,
    height,
    lanes,
    line_sums,
    load,
    load_column,
    load_line,
    load_transposed,
    store,
    width,
)
from halfmoon.kernels.tiles import Shape, Tile

# The sums take half the registers, and the operands fit in the rest.
PANEL = REGISTERS // 8  # vectors across the widest tile
_WIDE, WIDE_LINE = Shape(4, PANEL), Shape(1, PANEL)
_DOUBLE, _DOUBLE_LINE = Shape(4, 2), Shape(1, 2)
_NARROW, _LONG_LINE = Shape(8, 1), Shape(1, 8)
_DOTS, _LINE_DOTS = Shape(PANEL, 1), Shape(2 * PANEL, 1)


class Matrix(NamedTuple):
    """Element (i, k) lies at first + i * stride + k * step."""

    first: Pointer
    stride: int
    step: int


class Product(NamedTuple):
    """out = left right + offsets, added to what `out` holds if `add`. `out` and `right` have a step of 1.

    The offsets are one column if their step is 0, and otherwise one line.
    """

    out: Matrix
    left: Matrix
    right: Matrix
    offsets: Matrix
    lines: int
    depth: int
    add: bool


@inline
def _multiply_tiles(p: Product, line: int, at: int, shape: Any) -> int:
    """Fill the columns from `at` with tiles, downwards from `line`, and return the first line that none covers."""
    while line + height(shape) <= p.lines:
        if p.offsets.step:
            sums = fill(p.out.first, shape, load_line(p.offsets.first + at, shape))
        else:
            sums = fill(
                p.out.first, shape, load_column(p.offsets.first + line * p.offsets.stride, shape, p.offsets.stride)
            )
        left, right = p.left.first + line * p.left.stride, p.right.first + at
        for _ in range(p.depth):
            sums += load_column(left, shape, p.left.stride) * load_line(right, shape)
            left, right = left + p.left.step, right + p.right.stride
        out = p.out.first + (line * p.out.stride + at)
        if p.add:
            sums += load(out, shape, p.out.stride)
        store(out, sums, p.out.stride)
        line += height(shape)
    return line


@routine
def multiply(p: Product, columns: int) -> None:
    """Compute a product of `columns` columns, a whole number of vectors."""
    at, n = 0, lanes(p.out.first)
    while p.lines < height(_WIDE) and at + width(p.out.first, _LONG_LINE) <= columns:  # fewer sums would wait in turn
        _multiply_tiles(p, 0, at, _LONG_LINE)
        at += width(p.out.first, _LONG_LINE)
    while at + PANEL * n <= columns:
        _multiply_tiles(p, _multiply_tiles(p, 0, at, _WIDE), at, WIDE_LINE)
        at += PANEL * n
    if at + 2 * n <= columns:
        _multiply_tiles(p, _multiply_tiles(p, 0, at, _DOUBLE), at, _DOUBLE_LINE)
        at += 2 * n
    if at < columns:
        _multiply_tiles(p, _multiply_tiles(p, 0, at, _NARROW), at, VECTOR)


@inline
def _put(out: Pointer, stride: int, sums: Tile, count: int, add: bool) -> None:
    """Store the first `count` columns of a tile, and keep the padding after them zero."""
    if count < width(out, sums):
        sums = head(sums, count)
    store(out, sums + load(out, sums, stride) if add else sums, stride)


@routine
def correlate_by_dots(out: Matrix, few: Pointer, many: Pointer, size: tuple[int, int, int], add: bool) -> None:
    """out = few many', for `few` (lines, rows) and `many` (length, rows), where size is (lines, length, rows).

    Each element ends in a sum across lanes, which pays when the rows are many or the lines are few.
    """
    lines, length, rows = size
    whole = lines - lines % PANEL
    for k in range(0, whole, PANEL):
        for j in range(0, length, 4):
            sums0 = sums1 = sums2 = sums3 = fill(few, _DOTS, 0)
            for at in range(0, rows, lanes(few)):
                factors, other = load(few + (k * rows + at), _DOTS, rows), many + (j * rows + at)
                sums0 += factors * load(other, VECTOR)
                sums1 += factors * load(other + rows, VECTOR)
                sums2 += factors * load(other + 2 * rows, VECTOR)
                sums3 += factors * load(other + 3 * rows, VECTOR)
            _put(out.first + (k * out.stride + j), out.stride, line_sums(sums0, sums1, sums2, sums3), length - j, add)
    for j in range(0, length, height(_LINE_DOTS)):
        for k in range(whole, lines):
            sums = fill(few, _LINE_DOTS, 0)
            for at in range(0, rows, lanes(few)):
                sums += load(few + (k * rows + at), VECTOR) * load(many + (j * rows + at), _LINE_DOTS, rows)
            _put(out.first + (k * out.stride + j), out.stride, line_sums(sums), length - j, add)


@routine
def correlate_by_panels(
    out: Matrix, few: Pointer, many: Pointer, size: tuple[int, int, int], add: bool, panel: Pointer, zero: Matrix
) -> None:
    """The same product, by transposing `many` into `panel` a few vectors at a time, so that no lanes are summed."""
    lines, length, rows = size
    n = lanes(few)
    for first in range(0, length, width(few, _WIDE)):
        columns = min(width(few, _WIDE), (length - first + n - 1) & -n)
        for j in range(0, columns, n):
            for row in range(0, rows, n):
                square = load_transposed(many + ((first + j) * rows + row), rows)
                store(panel + (row * columns + j), head(square, length - first - j), columns)
        part = Matrix(out.first + first, out.stride, 1)
        multiply(Product(part, Matrix(few, rows, 1), Matrix(panel, columns, 1), zero, lines, rows, add), columns)
