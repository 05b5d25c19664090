"""Vectors of 16 float32 lanes for numba kernels.

numba vectorises only the simplest loops, and none that takes a maximum. LLVM maps these vectors to whatever the
processor has: AVX-512, AVX2, SSE or NEON. They add, subtract, multiply and divide with the usual operators.
`load` and `store` count through a contiguous array as if it were flat, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from praat_dualglob.compiling import Floats

LANES = 16

_IR_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_IR_INDICES = ir.VectorType(ir.IntType(32), LANES)


def whole_vectors(count: int) -> int:
    """`count`, rounded up to a multiple of `LANES`."""
    return -(-count // LANES) * LANES


def aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line, where vectors load twice as fast."""
    size = math.prod(shape)
    spare = np.empty(size + LANES, np.float32)
    skip = -spare.__array_interface__["data"][0] // spare.itemsize % LANES
    return spare[skip : skip + size].reshape(shape)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("float32x16")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _IR_VECTOR)


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def _type(_context: Any) -> Any:
        return lambda a, b: _VECTOR if a == b == _VECTOR else None

    @lower_builtin(operation, _VectorType, _VectorType)
    def _lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=["contract"])


for _operation, _instruction in [
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
]:
    _define(_operation, _instruction)


def _holds_floats(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _IR_VECTOR.as_pointer())


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine all lanes, pairwise."""
    distance = LANES
    while distance := distance // 2:
        partners = _IR_INDICES([lane ^ distance for lane in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, cgutils.int32_t(0))


def _comparison(symbol: str) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(symbol, *args), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_VECTOR, _VECTOR), generate


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (_VECTOR(array, types.intp), generate) if _holds_floats(array) else None


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.void(array, types.intp, _VECTOR), generate) if _holds_floats(array) else None


@intrinsic
def splat(_typing: Any, value: Any) -> Any:
    """`value` in every lane."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_IR_VECTOR(ir.Undefined), args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, _IR_INDICES(None))

    return _VECTOR(types.float32), generate


@intrinsic
def maximum(_typing: Any, a: Any, b: Any) -> Any:
    """Lane by lane; `b` where either is NaN."""
    return _VECTOR(_VECTOR, _VECTOR), lambda _context, builder, _signature, args: _larger(builder, *args)


@intrinsic
def minimum(_typing: Any, a: Any, b: Any) -> Any:
    """Lane by lane; `b` where either is NaN."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return _VECTOR(_VECTOR, _VECTOR), generate


@intrinsic
def largest(_typing: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _fold(builder, args[0], lambda a, b: _larger(builder, a, b))

    return types.float32(_VECTOR), generate


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    return types.float32(_VECTOR), lambda _context, builder, _signature, args: _fold(builder, args[0], builder.fadd)


@intrinsic
def below(_typing: Any, a: Any, b: Any) -> Any:
    """An integer with bit `i` set where `a < b` in lane `i`."""
    return _comparison("<")


@intrinsic
def at_most(_typing: Any, a: Any, b: Any) -> Any:
    """An integer with bit `i` set where `a <= b` in lane `i`."""
    return _comparison("<=")


@intrinsic
def first_lane(_typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate
