"""Sixteen float32 values as one vector, for use inside kernels.

Numba vectorises long loops well, but unrolls a loop over sixteen feature channels into scalar code.
These few operations map straight to LLVM's portable vectors, which it splits to fit any CPU.
Nothing here checks bounds, and nothing here can be called from plain Python.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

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


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _is_dense(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_VECTOR)

    return (_TYPE(array, types.intp), generate) if _is_dense(array) else None


def _store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, types.intp, _TYPE), generate) if _is_dense(array) else None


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
