"""What kernels do with tiles besides arithmetic: move them to and from memory, sum them and transpose them.

Memory is reached through pointers: `start(array) + 3` points at element 3. Nothing here checks bounds.
Each primitive below takes its arguments' types, and returns its own type and the function that writes its code.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from halfmoon.kernels.native import VECTOR_BYTES, branches, loop, shuffle
from halfmoon.kernels.tiles import Shape, TileType, broadcast, define, trace

Pointer = Any  # in annotations: the type exists only inside compiled code
Emitter = tuple[Any, Callable[..., Any]]

NUMBER, VECTOR = Shape(1, 0), Shape(1, 1)


def primitive(typed: Callable[..., Emitter]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return typed(*signature.args)[1](context, builder, *values)

    define(typed, lambda *kinds: typed(*kinds)[0], emit)
    return typed


def _lanes(pointer: Any) -> int:
    return int(VECTOR_BYTES * 8 // pointer.dtype.bitwidth)


def _tile(pointer: Any, like: Any) -> TileType:
    """A tile of the pointer's numbers, the size of `like`: a `Shape` or another tile."""
    if isinstance(like, TileType):
        return TileType(pointer.dtype, like.height, like.width)
    return TileType(pointer.dtype, like.shape.height, like.shape.vectors * _lanes(pointer) or 1)


def _lines(context: Any, builder: Any, tile: TileType, pointer: Any, stride: Any) -> list[Any]:
    """Pointers to each line of a tile in memory."""
    line = context.get_value_type(tile).element.as_pointer()
    offsets = [builder.mul(stride, stride.type(k)) for k in range(1, tile.height)]
    return [builder.bitcast(p, line) for p in [pointer, *(builder.gep(pointer, [offset]) for offset in offsets)]]


def _constant(number: int) -> Emitter:
    return types.intp, lambda context, *_: context.get_constant(types.intp, number)


@primitive
def start(array: Any) -> Emitter:
    """A pointer to an array's first element."""
    return types.CPointer(array.dtype), lambda context, builder, a: context.make_array(array)(context, builder, a).data


@primitive
def lanes(pointer: Any) -> Emitter:
    """How many of a pointer's or an array's numbers fill a vector."""
    return _constant(_lanes(pointer))


@primitive
def height(shape: Any) -> Emitter:
    return _constant(shape.shape.height)


@primitive
def width(pointer: Any, like: Any) -> Emitter:
    return _constant(_tile(pointer, like).width)


@primitive
def fill(pointer: Any, like: Any, value: Any) -> Emitter:
    """`value`, a number or a smaller tile, stretched to the size of `like` in the pointer's precision."""
    tile = _tile(pointer, like)
    return tile, lambda context, builder, p, s, v: cgutils.pack_array(
        builder, broadcast(context, builder, v, value, tile)
    )


def _loader(tile: TileType) -> Emitter:
    def emit(context: Any, builder: Any, pointer: Any, like: Any, stride: Any = None) -> Any:
        lines = _lines(context, builder, tile, pointer, stride)
        return cgutils.pack_array(builder, [builder.load(line, align=4) for line in lines])

    return tile, emit


@primitive
def load(pointer: Any, like: Any, stride: Any = None) -> Emitter:
    """A tile from memory, where its lines begin `stride` numbers apart."""
    return _loader(_tile(pointer, like))


@primitive
def load_column(pointer: Any, like: Any, stride: Any) -> Emitter:
    """One number for each line of `like`."""
    return _loader(TileType(pointer.dtype, _tile(pointer, like).height, 1))


@primitive
def load_line(pointer: Any, like: Any) -> Emitter:
    """One line as wide as `like`."""
    return _loader(TileType(pointer.dtype, 1, _tile(pointer, like).width))


@primitive
def load_transposed(pointer: Any, stride: Any) -> Emitter:
    """A square of whole vectors, transposed by interleaving its two halves log2(side) times."""
    side = _lanes(pointer)
    tile = TileType(pointer.dtype, side, side)
    zipped = [lane // 2 + lane % 2 * side for lane in range(2 * side)]

    def emit(context: Any, builder: Any, pointer: Any, stride: Any) -> Any:
        lines = [builder.load(line, align=4) for line in _lines(context, builder, tile, pointer, stride)]
        for _ in range(side.bit_length() - 1):
            pairs = zip(lines[: side // 2], lines[side // 2 :], strict=True)
            lines = [shuffle(builder, a, b, half) for a, b in pairs for half in (zipped[:side], zipped[side:])]
        return cgutils.pack_array(builder, lines)

    return tile, emit


@primitive
def store(pointer: Any, tile: Any, stride: Any = None) -> Emitter:
    assert pointer.dtype == tile.dtype

    def emit(context: Any, builder: Any, pointer: Any, value: Any, stride: Any = None) -> Any:
        for k, line in enumerate(_lines(context, builder, tile, pointer, stride)):
            builder.store(builder.extract_value(value, k), line, align=4)
        return context.get_dummy_value()

    return types.none, emit


def in_place(formulas: Sequence[Callable[..., Any]]) -> Callable[..., None]:
    """`in_place(formulas)(code, count, shape, x, *others)` sets x = formulas[code](x, *others), for pointers.

    It rounds `count` up to whole tiles of one line. Each formula has its own loop, where its constants stay put.
    """

    @primitive
    def apply(code: Any, count: Any, shape: Any, *pointers: Any) -> Emitter:
        tile = _tile(pointers[0], shape)

        def emit(context: Any, builder: Any, code: Any, count: Any, _: Any, *starts: Any) -> Any:
            for formula in branches(builder, code, formulas):
                with loop(builder, count, tile.width) as at:
                    places = [builder.gep(first, [at]) for first in starts]
                    given = [_loader(tile)[1](context, builder, place, None) for place in places]
                    result = trace(formula, context, builder, [tile] * len(given), given)
                    store(pointers[0], tile)[1](context, builder, places[0], result)
            return context.get_dummy_value()

        return types.none, emit

    return apply


@primitive
def head(tile: Any, count: Any) -> Emitter:
    """The first `count` numbers of each line, with zeros after them."""

    def emit(context: Any, builder: Any, value: Any, n: Any) -> Any:
        limit = broadcast(context, builder, n, count, tile)[0]
        kept = builder.fcmp_ordered("<", limit.type([float(lane) for lane in range(tile.width)]), limit)
        lines = cgutils.unpack_tuple(builder, value, tile.height)
        return cgutils.pack_array(builder, [builder.select(kept, line, limit.type(None)) for line in lines])

    return tile, emit


def _sum_lanes(builder: Any, vectors: list[Any]) -> list[Any]:
    """The sum of each vector, packed in order into as few vectors as hold them. Each round halves two at once."""
    group = vectors[0].type.count
    while group > 1:
        count = vectors[0].type.count * min(len(vectors), 2)
        low = [lane for lane in range(count) if lane % group < group // 2]
        high = [lane + group // 2 for lane in low]
        pairs = zip(vectors[::2], vectors[1::2] or vectors, strict=True)
        vectors = [builder.fadd(shuffle(builder, a, b, low), shuffle(builder, a, b, high)) for a, b in pairs]
        group //= 2
    return vectors


@primitive
def line_sums(*tiles: Any) -> Emitter:
    """The sums of the lines of one tile, as a line; or of four tiles, with a column for each."""
    dtype, lines = tiles[0].dtype, tiles[0].height
    sums = TileType(dtype, 1, lines) if len(tiles) == 1 else TileType(dtype, lines, len(tiles))

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        packed = _sum_lanes(builder, [builder.extract_value(v, k) for k in range(lines) for v in values])
        places = (divmod(k * sums.width, packed[0].type.count) for k in range(sums.height))
        picked = [shuffle(builder, packed[n], packed[n], range(at, at + sums.width)) for n, at in places]
        return cgutils.pack_array(builder, picked)

    return sums, emit


@primitive
def total(vector: Any) -> Emitter:
    """The sum of one line, as a number."""

    def emit(context: Any, builder: Any, value: Any) -> Any:
        return builder.extract_element(_sum_lanes(builder, [builder.extract_value(value, 0)])[0], ir.IntType(32)(0))

    return vector.dtype, emit


define(
    operator.add,
    lambda pointer, offset: pointer if isinstance(pointer, types.CPointer) else None,
    lambda context, builder, signature, values: builder.gep(values[0], [values[1]]),
    (types.CPointer, types.Integer),
)
