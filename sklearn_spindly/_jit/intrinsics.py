"""Instructions that numba does not offer: prefetching, bit casts and vectors of eight."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .compiler import compiled_form_of


@intrinsic
def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(start, [args[1]]), cgutils.voidptr_t)
        i32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, i32(0), i32(3), i32(1)])

    return numba.void(array, numba.intp), generate


@intrinsic
def _pinned(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fence = builder.module.declare_intrinsic("llvm.arithmetic.fence", [ir.DoubleType()])
        return builder.call(fence, args)

    return numba.float64(numba.float64), generate


def pinned(value: float) -> float:
    """The value. Without this, LLVM moves the division that made it into the loop that uses it."""
    return value


compiled_form_of(pinned)(lambda value: _pinned(value))  # type: ignore[call-arg]


LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def _lanes_at(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [row], source_etype=_VECTOR)


def _multiply_add(builder: Any, factor: Any, vector: Any, total: Any) -> Any:
    factors = ir.Constant(_VECTOR, ir.Undefined)
    for lane in range(LANES):
        factors = builder.insert_element(factors, factor, ir.IntType(32)(lane))
    return builder.fadd(
        builder.fmul(factors, vector, flags=["contract"]), total, flags=["contract"]
    )


@intrinsic
def _add_lanes(typing_context: Any, array: Any, target: Any, source: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, given = (_lanes_at(context, builder, array, args[0], row) for row in args[1:3])
        loaded = (builder.load(place, align=8, typ=_VECTOR) for place in (given, into))
        builder.store(_multiply_add(builder, args[3], *loaded), into, align=8)

    return numba.void(array, numba.uintp, numba.uintp, numba.float64), generate


@intrinsic
def _gather_lanes(typing_context: Any, array: Any, target: Any, rows: Any, factors: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into = _lanes_at(context, builder, array, args[0], args[1])
        total = cgutils.alloca_once_value(builder, builder.load(into, align=8, typ=_VECTOR))
        at, by = (
            context.make_array(kind)(context, builder, args[i])
            for i, kind in [(2, rows), (3, factors)]
        )
        with cgutils.for_range(builder, at.nitems) as loop:
            row, factor = (builder.load(builder.gep(each.data, [loop.index])) for each in (at, by))
            place = _lanes_at(context, builder, array, args[0], builder.zext(row, cgutils.intp_t))
            terms = (
                builder.fpext(factor, ir.DoubleType()),
                builder.load(place, align=8, typ=_VECTOR),
            )
            builder.store(_multiply_add(builder, *terms, builder.load(total)), total)
        builder.store(builder.load(total), into, align=8)

    return numba.void(array, numba.uintp, rows, factors), generate


def _bit_cast(source: Any, target: Any) -> Any:
    def typer(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(typer)


# prefetch(array, offset) starts loading the element at a flat offset; it never faults.
prefetch: Any = _prefetch
# add_lanes(array, i, j, factor) is array[i] += factor * array[j], in one instruction for 8 columns.
add_lanes: Any = _add_lanes
# gather_lanes(array, i, rows, factors) does that for many rows (uint32) and factors (float32).
gather_lanes: Any = _gather_lanes
to_bits = _bit_cast(numba.float64, numba.int64)
from_bits = _bit_cast(numba.int64, numba.float64)
