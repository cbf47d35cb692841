"""A register of floats as one numba value, for loops that LLVM does not vectorise well by itself.

The operations are plain LLVM vector instructions, which become AVX-512, AVX2 or NEON code to
suit the machine. Arrays are addressed by flat index, with no bounds check.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

# Callers leave out an intrinsic's first parameter, which numba's type hints do not allow for.
intrinsic: Any = extending.intrinsic

# Such a value exists only in compiled code, so Python has no type for it.
Lanes: TypeAlias = Any

# A value that took two of AVX2's sixteen registers would not leave enough of them.
WIDTH = 16 if binding.get_host_cpu_features().get("avx512f") else 8
LINE = 16  # the floats in a cache line
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), pointee.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, WIDTH), picks))


def _call(builder: Any, name: str, *args: Any) -> Any:
    shape = ir.FunctionType(_VECTOR, [_VECTOR] * len(args))
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, args)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _VECTOR), align=4)

    return _LanesType()(array, types.int64), build


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, _VECTOR), align=4)

    return types.void(array, types.int64, value), build


def _prefetch(for_writing: bool) -> Any:
    @intrinsic
    def start(_: Any, array: Any, at: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            line = _address(context, builder, signature, args, ir.IntType(8))
            shape = ir.FunctionType(ir.VoidType(), [line.type, _INT, _INT, _INT])
            function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            builder.call(function, [line, _INT(int(for_writing)), _INT(3), _INT(1)])

        return types.void(array, types.int64), build

    return start


# These start to bring a cache line in. One that is fetched for writing is taken from other cores.
prefetch, prefetch_to_read = _prefetch(True), _prefetch(False)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], _INT(0))
        return _shuffle(builder, first, first, [0] * WIDTH)

    return _LanesType()(types.float32), build


@intrinsic
def fma(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """first * second + addend."""
    return first(first, second, addend), lambda c, builder, s, args: _call(
        builder, "fmuladd", *args
    )


def _folding(picks: list[int], step: int) -> Any:
    @intrinsic
    def fold(_: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            halves = (
                _shuffle(builder, args[0], args[1], [pick + by for pick in picks])
                for by in (0, step)
            )
            return builder.fadd(*halves)

        return first(first, second), build

    return fold


# In each group of four lanes, the sums of neighbours: the first value's two, then the second's.
fold_lanes = _folding([at + by for at in range(0, WIDTH, 4) for by in (0, 2, WIDTH, WIDTH + 2)], 1)
# The sums of neighbouring groups: the first value's, then the second's.
fold_groups = _folding([at + by for at in range(0, 2 * WIDTH, 8) for by in range(4)], 4)


def _elementwise(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        return first(first, second), lambda c, builder, s, args: instruction(builder, *args)

    @overload(function)
    def on_lanes(first: Any, second: Any) -> Any:
        def implementation(first: Any, second: Any) -> Any:
            return apply(first, second)

        return (
            implementation
            if isinstance(first, _LanesType) and isinstance(second, _LanesType)
            else None
        )


_elementwise(operator.add, ir.IRBuilder.fadd)
_elementwise(operator.sub, ir.IRBuilder.fsub)
_elementwise(operator.mul, ir.IRBuilder.fmul)
_elementwise(operator.truediv, ir.IRBuilder.fdiv)
_elementwise(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_elementwise(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
