"""Sixteen float32 values as one vector, for use inside kernels.

Numba vectorises long loops well, but unrolls a loop over sixteen feature channels into scalar code.
These few operations map straight to LLVM's portable vectors, which it splits to fit any CPU.
Nothing here checks bounds, and nothing here can be called from plain Python.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from tracker_core.arrays import Floats

LANES = 16


class Vector(Protocol):
    """Arithmetic works lane by lane; a number on the right stands for itself in every lane."""

    def __add__(self, other: Any, /) -> Vector: ...
    def __sub__(self, other: Any, /) -> Vector: ...
    def __mul__(self, other: Any, /) -> Vector: ...
    def __truediv__(self, other: Any, /) -> Vector: ...


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Vector")


_TYPE = VectorType()
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ("reassoc", "contract", "nsz")
_Emit = Callable[..., Any]


@register_model(VectorType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


class Sums(Protocol):
    """Sixteen 32-bit sums of products of whole numbers."""


class SumsType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Sums")


_SUMS_TYPE = SumsType()
_SUMS, _WORDS = ir.VectorType(ir.IntType(32), LANES), ir.VectorType(ir.IntType(16), 2 * LANES)


@register_model(SumsType)
class _SumsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _SUMS)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _TYPE:
        return value
    first = ir.IntType(32)(0)
    single = builder.insert_element(
        _VECTOR(None), context.cast(builder, value, kind, types.float32), first
    )
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


def _lowered(emit: _Emit, result: Any, *kinds: Any) -> tuple[Any, _Emit]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return result(*kinds), generate


def _unary(emit: _Emit, result: Any = _TYPE) -> Any:
    return intrinsic(lambda typing, value: _lowered(emit, result, value))


def _binary(emit: _Emit) -> Any:
    return intrinsic(lambda typing, left, right: _lowered(emit, _TYPE, left, right))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=_FLAGS)


def _arithmetic(symbol: Any, instruction: str) -> None:
    apply = _binary(lambda builder, *values: getattr(builder, instruction)(*values, flags=_FLAGS))
    overload(symbol)(
        lambda left, right: (lambda left, right: apply(left, right)) if left == _TYPE else None
    )


def _choice(comparison: str) -> Callable[[Vector, Any], Vector]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)

    return cast(Callable[[Vector, Any], Vector], _binary(emit))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _is_dense(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], _VECTOR)
        return builder.load(address, align=4, typ=_VECTOR)

    return (_TYPE(array, types.intp), generate) if _is_dense(array) else None


def _store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], _VECTOR)
        builder.store(values[2], address, align=4)

    return (types.void(array, types.intp, _TYPE), generate) if _is_dense(array) else None


def _add_products(typing: Any, sums: Any, left: Any, at: Any, right: Any, own: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, wide = signature.args, ir.VectorType(_SUMS.element, _WORDS.count)
        first, second = (
            builder.load(
                _address(context, builder, kinds[index], values[index], values[index + 1], _WORDS),
                align=2,
                typ=_WORDS,
            )
            for index in (1, 3)
        )
        products = builder.mul(builder.sext(first, wide), builder.sext(second, wide))
        # CPUs multiply and add neighbouring pairs in one instruction.
        even, odd = (
            builder.shuffle_vector(products, products, _SUMS(list(range(start, _WORDS.count, 2))))
            for start in (0, 1)
        )
        return builder.add(values[0], builder.add(even, odd))

    dense = all(one.dtype == types.int16 and one.layout == "C" for one in (left, right))
    return (
        (_SUMS_TYPE(_SUMS_TYPE, left, types.intp, right, types.intp), generate) if dense else None
    )


def _no_sums(typing: Any) -> Any:
    return _SUMS_TYPE(), lambda context, builder, signature, values: _SUMS(None)


def _sum_up(typing: Any, sums: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, name = ir.FunctionType(_SUMS.element, [_SUMS]), f"llvm.vector.reduce.add.v{LANES}i32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return types.int32(_SUMS_TYPE), generate


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")

load: Callable[[Floats, int], Vector] = intrinsic(_load)
"""The sixteen values from a flat offset into a C-contiguous array."""
store: Callable[[Floats, int, Vector], None] = intrinsic(_store)
splat: Callable[[Any], Vector] = _unary(lambda builder, value: value)
root: Callable[[Vector], Vector] = _unary(
    lambda builder, value: _call(builder, "sqrt", _VECTOR, value)
)
total: Callable[[Vector], float] = _unary(
    lambda builder, value: _call(
        builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), value
    ),
    types.float32,
)
larger = _choice(">")
smaller = _choice("<")

no_sums: Callable[[], Sums] = intrinsic(_no_sums)
add_products: Callable[[Sums, NDArray[np.int16], int, NDArray[np.int16], int], Sums] = intrinsic(
    _add_products
)
"""The sums, plus the products of the 32 values from a flat offset into each of two arrays."""
sum_up: Callable[[Sums], int] = intrinsic(_sum_up)
