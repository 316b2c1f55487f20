"""The tile: a Numba type for a small matrix that lives in vector registers, and arithmetic on it.

Tiles broadcast as NumPy arrays do, so a (4, 1) column times a (1, 64) row is a (4, 64) outer product.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model, typeof_impl

from halfmoon.kernels.native import branches, shuffle, spread
from halfmoon.kernels.symbols import Symbol

Tile = Any  # in annotations: the type exists only inside compiled code


@dataclass(frozen=True)
class Shape:
    """A tile's size, fixed at compile time: `height` lines of `vectors` whole vectors, or of one number if 0."""

    height: int
    vectors: int


class ShapeType(types.Dummy):  # type: ignore[misc]
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        super().__init__(repr(shape))


class TileType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, height: int, width: int) -> None:
        self.dtype, self.height, self.width = dtype, height, width
        super().__init__(f"Tile({dtype}, {height}, {width})")


@register_model(TileType)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: TileType) -> None:
        line = ir.VectorType(manager.lookup(tile.dtype).get_value_type(), tile.width)
        super().__init__(manager, tile, ir.ArrayType(line, tile.height))


register_model(ShapeType)(models.OpaqueModel)
typeof_impl.register(Shape)(lambda shape, context: ShapeType(shape))
lower_constant(ShapeType)(lambda context, builder, kind, shape: context.get_dummy_value())


def define(function: Any, result: Callable[..., Any], emit: Callable[..., Any], *patterns: Sequence[Any]) -> None:
    """Let kernels call `function`: `result` maps argument types to its type (or None), and `emit` writes its code."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            returned = result(*arguments)
            return None if returned is None else returned(*arguments)

    infer_global(function, types.Function(Typing))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(emit)


def broadcast(context: Any, builder: Any, value: Any, kind: Any, tile: TileType) -> list[Any]:
    """The lines of `value`, a number or a tile, stretched to the size and precision of `tile`."""
    element = context.get_value_type(tile.dtype)
    if isinstance(kind, TileType):
        lines = cgutils.unpack_tuple(builder, value, kind.height)
        if kind.dtype != tile.dtype:
            convert = builder.fpext if kind.dtype < tile.dtype else builder.fptrunc
            lines = [convert(line, ir.VectorType(element, kind.width)) for line in lines]
    else:
        lines = [spread(builder, context.cast(builder, value, kind, tile.dtype), tile.width)]
    if lines[0].type.count != tile.width:
        lines = [shuffle(builder, line, line, [0] * tile.width) for line in lines]
    return list(lines) * int(tile.height // len(lines))


def _common(*kinds: Any) -> TileType | None:
    """The tile that these tiles and numbers broadcast to. Numbers never widen its precision."""
    tiles = [kind for kind in kinds if isinstance(kind, TileType)]
    if not tiles:
        return None
    return TileType(*(max(getattr(tile, name) for tile in tiles) for name in ("dtype", "height", "width")))


def trace(formula: Callable[..., Any], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Emit `formula` for each line of its arguments. It returns one tile, or a tuple of them."""
    tile = _common(*kinds)
    assert tile is not None
    lines = []
    stretched = [broadcast(context, builder, value, kind, tile) for value, kind in zip(values, kinds, strict=True)]
    for operands in zip(*stretched, strict=True):
        symbols = [Symbol(builder, operand) for operand in operands]
        returned = formula(*symbols)
        lines.append([symbols[0].lift(r).value for r in (returned if isinstance(returned, tuple) else [returned])])
    tiles = [cgutils.pack_array(builder, result) for result in zip(*lines, strict=True)]
    return tiles[0] if len(tiles) == 1 else cgutils.pack_array(builder, tiles)


def lanewise(formula: Callable[..., Any], *patterns: Sequence[Any]) -> Callable[..., Tile]:
    """Let kernels apply a NumPy formula to tiles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return trace(formula, context, builder, signature.args, values)

    define(formula, _common, emit, *patterns)
    return formula


def switch(formulas: Sequence[Callable[..., Any]], results: int = 1) -> Callable[..., Tile]:
    """`switch(formulas)(code, *tiles)` is `formulas[code](*tiles)`, so one compiled kernel serves them all."""

    def choose(code: int, *arguments: Any) -> Any:
        return formulas[code](*arguments)

    def result(code: Any, *kinds: Any) -> Any:
        return _common(*kinds) if results == 1 else types.UniTuple(_common(*kinds), results)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        for formula in branches(builder, values[0], formulas):
            builder.store(trace(formula, context, builder, signature.args[1:], values[1:]), chosen)
        return builder.load(chosen)

    define(choose, result, emit)
    return choose


for _name in ("add", "sub", "mul", "truediv", "iadd"):
    lanewise(getattr(operator, _name), (TileType, TileType), (TileType, types.Number), (types.Number, TileType))
