"""The two operations on memory that kernels need and numba lacks."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

FLOATS_PER_LINE = 16


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


@intrinsic  # type: ignore[untyped-decorator]
def move_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """One memmove, where numba's slices would copy byte by byte."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        into, out_of = (_address(context, builder, signature.args[each], *given[each : each + 2]) for each in (0, 2))
        cgutils.raw_memmove(builder, into, out_of, given[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring this entry into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature.args[0], *given), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        # For reading, into every level of the cache, as data.
        hints = map(cgutils.int32_t, (0, 3, 1))
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *hints])

    return types.void(array, types.int64), generate
