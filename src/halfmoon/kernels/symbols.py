"""Turns NumPy formulas into vector instructions.

Calling a formula on a `Symbol` computes nothing: each operation appends its instruction to the function being
compiled. `exp`, `tanh`, `log` and `sin` are spelled out here, because LLVM would call the scalar library for each lane.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

LN2 = math.log(2)


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[["Symbol", Any], "Symbol"]:
    def apply(self: "Symbol", other: Any) -> "Symbol":
        operands = (self.value, self.lift(other).value)[:: -1 if reflected else 1]
        return self.wrap(getattr(self.builder, instruction)(*operands, flags=["contract"]))

    return apply


class Symbol:
    """One LLVM vector of floats, or of truth values after a comparison."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        self.floats = value.type

    def wrap(self, value: Any) -> "Symbol":
        symbol = Symbol(self.builder, value)
        symbol.floats = self.floats
        return symbol

    def lift(self, other: Any) -> "Symbol":
        """Python numbers become constants of the working precision."""
        if isinstance(other, Symbol):
            return other
        return self.wrap(ir.Constant(self.floats, [float(other)] * self.floats.count))

    @property
    def format(self) -> "np.finfo[Any]":
        return np.finfo(np.float32 if isinstance(self.floats.element, ir.FloatType) else np.float64)

    def call(self, name: str, *others: "Symbol") -> "Symbol":
        values = [symbol.value for symbol in (self, *others)]
        signature = ir.FunctionType(self.floats, [self.floats] * len(values))
        full_name = f"llvm.{name}.v{self.floats.count}f{self.format.bits}"
        function = self.builder.module.declare_intrinsic(full_name, fnty=signature)
        return self.wrap(self.builder.call(function, values))

    def on_bits(self, instruction: str, operand: int) -> "Symbol":
        """Apply an integer instruction to the bit pattern of each lane."""
        integers = ir.VectorType(ir.IntType(self.format.bits), self.floats.count)
        bits = self.builder.bitcast(self.value, integers)
        bits = getattr(self.builder, instruction)(bits, ir.Constant(integers, [operand] * integers.count))
        return self.wrap(self.builder.bitcast(bits, self.floats))

    __add__ = __radd__ = _arithmetic("fadd")
    __mul__ = __rmul__ = _arithmetic("fmul")
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)

    def __neg__(self) -> "Symbol":
        return self.wrap(self.builder.fneg(self.value))

    def __gt__(self, other: Any) -> "Symbol":
        return self.wrap(self.builder.fcmp_ordered(">", self.value, self.lift(other).value))

    def __lt__(self, other: Any) -> "Symbol":
        return self.wrap(self.builder.fcmp_ordered("<", self.value, self.lift(other).value))

    def __array_ufunc__(self, function: Any, method: str, *arguments: Any) -> "Symbol":
        return _NUMPY[function](*map(self.lift, arguments))

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> "Symbol":
        return _NUMPY[function](*map(self.lift, arguments))


class Fraction(Symbol):
    """A quotient that remembers its parts, so that 1 / (1 + exp(x)) takes one division and not two."""

    def __init__(self, top: Symbol, bottom: Symbol) -> None:
        super().__init__(top.builder, (top / bottom).value)
        self.top, self.bottom = top, bottom

    def __radd__(self, other: Any) -> Symbol:
        return Fraction(self.top + other * self.bottom, self.bottom)

    __add__ = __radd__

    def __rtruediv__(self, other: Any) -> Symbol:
        return other * self.bottom / self.top  # type: ignore[no-any-return]


def _where(condition: Symbol, yes: Any, no: Any) -> Symbol:
    """The fence emits nothing. It keeps a ReLU from becoming a masked store, which takes AMD's AVX2 ten cycles."""
    values = (condition.lift(one).value for one in (yes, no))
    return condition.wrap(condition.builder.select(condition.value, *values)).call("arithmetic.fence")


def _maximum(a: Symbol, b: Any) -> Symbol:
    return _where(a < b, b, a)  # a NaN in `a` passes through, so divergence is never hidden


def _minimum(a: Symbol, b: Any) -> Symbol:
    return _where(a > b, b, a)


def _polynomial(x: Symbol, coefficients: Sequence[float]) -> Symbol:
    """Horner's rule; the constant term comes first."""
    total = x.lift(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _nearest_power(exponent: Symbol, offset: int = 0) -> tuple[Symbol, Symbol]:
    """k = round(exponent), and 2^(k + offset). Adding a large number rounds, and leaves k in the lowest bits."""
    large = 1.5 * 2.0**exponent.format.nmant + exponent.format.maxexp - 1 + offset
    shifted = exponent + large
    return shifted - large, shifted.on_bits("shl", exponent.format.nmant)


def _pade(r: Symbol, scale: float) -> tuple[Symbol, Symbol]:
    """Polynomials with exp(scale r) = (even + odd) / (even - odd), to rounding for |scale r| <= ln(2) / 2."""
    order = 3 if r.format.bits == 32 else 6
    terms = [math.comb(order, k) / math.perm(2 * order, k) * scale**k for k in range(order + 1)]
    square = r * r
    return _polynomial(square, terms[0::2]), _polynomial(square, terms[1::2]) * r


def _exp(x: Symbol) -> Symbol:
    limit = (x.format.maxexp - 3) * LN2
    x = _minimum(_maximum(x, -limit), limit)
    k, power = _nearest_power(x * (1 / LN2))
    even, odd = _pade(x - k * LN2, 1)
    return Fraction(power * (even + odd), even - odd)


def _tanh(x: Symbol) -> Symbol:
    """(exp(2x) - 1) / (exp(2x) + 1), with the Pade fraction cleared so that one division serves both."""
    size = _minimum(x.call("fabs"), 20)
    k, half_power = _nearest_power(size * (2 / LN2), offset=-1)
    even, odd = _pade(size - k * (LN2 / 2), 2)
    growth, both = half_power - 0.5, even + odd
    return (growth * both + odd).call("copysign", x) / (growth * both + even)


def _log_of_sum(y: Symbol, shift: float) -> Symbol:
    """For y + shift > 0: k ln(2) + 2 atanh(z), where 2^k is the power of two nearest to y + shift."""
    mantissa, bias = y.format.nmant, y.format.maxexp - 1
    power = ((y + shift) * math.sqrt(2)).on_bits("and_", -1 << mantissa)
    k = power.on_bits("lshr", mantissa).on_bits("or_", (bias + mantissa) << mantissa) - (2.0**mantissa + bias)
    z = (y + (shift - power)) / (y + (shift + power))
    series = [2 / (2 * n + 1) for n in range(5 if y.format.bits == 32 else 11)]
    return k * LN2 + z * _polynomial(z * z, series)


def _log(x: Symbol) -> Symbol:
    return _where(x > 0, _log_of_sum(x, 0), _where(x < 0, math.nan, x - math.inf))


def _sine(x: Symbol, half_turns: float = 0) -> Symbol:
    """sin(x + half_turns pi), which is (-1)^k sin(r) for the r in [-pi/2, pi/2] that lies k half turns away."""
    large = 1.5 * 2.0**x.format.nmant
    shifted = (x * (1 / math.pi) + half_turns) + large  # rounds, and leaves k in the lowest bits
    turned = shifted - large - half_turns
    r = (x - turned * 3.140625) - turned * (math.pi - 3.140625)  # the first product is exact
    r = _minimum(_maximum(r, -2), 2)  # for an x too large to round
    series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(7 if x.format.bits == 32 else 11)]
    sign = x.lift(1).call("copysign", shifted.on_bits("shl", x.format.bits - 1))
    return sign * r * _polynomial(r * r, series)


def _arctan(x: Symbol) -> Symbol:
    """Two halvings of the angle bring |x| <= 1 within reach of the series. Beyond 1 it is pi/2 - arctan(1 / x)."""
    size = x.call("fabs")
    z = _where(size > 1, 1 / size, size)
    for _ in range(2):
        z = z / (1 + (1 + z * z).call("sqrt"))
    angle = 4 * z * _polynomial(z * z, [(-1) ** k / (2 * k + 1) for k in range(5 if x.format.bits == 32 else 11)])
    return _where(size > 1, math.pi / 2 - angle, angle).call("copysign", x)


def _sqrt(x: Symbol) -> Symbol:
    """A float64 root is Adam's bottleneck. One of Heron's steps from the float32 root gives 15 digits, as a fraction.

    Below 1e-36 the result is about 1e-18, and beyond 1e36 it is too large; no step depends on either.
    """
    if x.format.bits == 32:
        return x.call("sqrt")
    single = x.builder.fptrunc(_minimum(_maximum(x, 1e-36), 1e36).value, ir.VectorType(ir.FloatType(), x.floats.count))
    rough = x.wrap(x.builder.fpext(Symbol(x.builder, single).call("sqrt").value, x.floats))
    return Fraction(x + rough * rough, rough + rough)


_NUMPY: dict[Any, Callable[..., Symbol]] = {
    np.abs: lambda x: x.call("fabs"),
    np.arctan: _arctan,
    np.cos: lambda x: _sine(x, 0.5),
    np.divide: operator.truediv,
    np.exp: _exp,
    np.log: _log,
    np.log1p: lambda y: _log_of_sum(y, 1),
    np.maximum: _maximum,
    np.minimum: _minimum,
    np.sign: lambda x: _where(x > 0, 1, _where(x < 0, -1, x)),
    np.sin: _sine,
    np.sqrt: _sqrt,
    np.tanh: _tanh,
    np.where: _where,
}
