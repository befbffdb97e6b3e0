"""Compilation: with cache.py, the only file that touches numba's extension API.

Rules, losses and matrices are named tuples. Their methods are resolved at compile time from
the class, so one loop is specialised for each combination and still hits numba's disk cache.
"""

import collections
import contextlib
import functools
import inspect
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import intrinsic, overload, register_jitable

from . import cache

T = TypeVar("T")
S = TypeVar("S", bound="Struct")
F = TypeVar("F", bound=Callable[..., Any])

# An array with any strides. All other arrays that a kernel is given must be C-contiguous.
Strided = Annotated[np.ndarray, "strided"]

# Full fastmath would make isfinite always true. Kernels allocate nothing, so they can do
# without reference counts, which would otherwise be updated for every row.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "_nrt": False,
}
# A call that is not inlined keeps the loop around it from being vectorised.
_INLINE: Any = {
    **_OPTIONS,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_SCALARS = {float: numba.float64, int: numba.intp, bool: numba.boolean}
_classes: set[type] = set()
_arities: dict[str, int] = {}


def inline(function: F) -> F:
    """Let kernels call `function`. From Python it stays an ordinary function."""
    return register_jitable(**_INLINE)(function)


def subroutine(function: F) -> F:
    """Like `inline`, for a large function called from several places: it is compiled once."""
    return register_jitable(**{**_INLINE, "forceinline": False})(function)


def paste(function: F) -> F:
    """Like `inline`, for a function that returns a tuple holding a record, which numba cannot."""
    return register_jitable(inline="always", **_INLINE)(function)


def compiled_form_of(original: Callable[..., Any]) -> Callable[[F], F]:
    """Make kernels run the decorated function wherever they call `original`."""

    def register(function: F) -> F:
        overload(original, strict=False, jit_options=_INLINE)(lambda *args: function)
        return function

    return register


def compiled(cls: type[T]) -> type[T]:
    """Let kernels call the methods of a NamedTuple class."""
    _classes.add(cls)
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            _register_method(name, member)
    return cls


@dataclass_transform(frozen_default=True)
class Struct(tuple):
    """A compiled NamedTuple that can inherit fields and methods. Kernels cannot make one."""

    _hints: ClassVar[dict[str, object]] = {}

    def __init_subclass__(cls) -> None:
        cls._hints = cls._hints | inspect.get_annotations(cls)
        for name, member in vars(collections.namedtuple("Fields", cls._hints)).items():  # type: ignore[misc]
            if name in cls._hints or name in ("__new__", "__getnewargs__", "_fields", "_asdict"):
                setattr(cls, name, member)
        compiled(cls)

    def replace(self, **fields: object) -> Self:
        return tuple.__new__(type(self), map(fields.get, self._hints, self))


def _register_method(name: str, example: Callable[..., Any]) -> None:
    arity = example.__code__.co_argcount
    if name in _arities:
        if _arities[name] != arity:  # numba keeps one signature for each name
            raise TypeError(
                f"Every compiled method called {name} must take {_arities[name]} arguments."
            )
        return
    _arities[name] = arity

    def resolve(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name)

    resolve.__signature__ = inspect.signature(example)  # type: ignore[attr-defined]
    overload(resolve, strict=False, jit_options=_INLINE)(resolve)
    template = make_overload_method_template(numba.types.BaseNamedTuple, name, resolve, "never")

    # overload_method does the same without this guard, and so would hide a field of this name
    # in every NamedTuple of the process.
    @infer_getattr
    class Guarded(template):  # type: ignore[misc, valid-type]
        def _resolve(self, owner: Any, attribute: str) -> Any:
            cls = owner.instance_class
            ours = cls in _classes and inspect.isfunction(getattr(cls, attribute, None))
            return super()._resolve(owner, attribute) if ours else None


class Kernel(dict[Hashable, Callable[..., Any]]):
    """A function compiled on demand, called as `kernel(kind, *args)`.

    `kind` must tell apart the classes and dtypes of the arguments. Looking the machine code up
    by it costs a tenth of numba's own dispatch, which would dominate a one-row call.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, kind: Any, *args: Any) -> Any:
        if kind not in self:
            hints = [p.annotation for p in inspect.signature(self.function).parameters.values()]
            self[kind] = _compile(self.function, tuple(map(_numba_type, args, hints)))
        return self[kind](*args)


class Remote:
    """A struct as Python sees it, with each method a kernel of its own."""

    def __init__(self, struct: Struct) -> None:
        self.struct = struct

    def __getattr__(self, name: str) -> object:
        member = getattr(self.struct, name)
        if inspect.ismethod(member):
            member = functools.partial(kernel_of(member.__func__), type(self.struct), self.struct)
        setattr(self, name, member)
        return member


def remote(struct: S) -> S:
    return cast(S, Remote(struct))


kernel_of = functools.cache(Kernel)


def _numba_type(value: Any, hint: Any) -> Any:
    if isinstance(value, np.ndarray):
        layout: Any = "A" if hint == Strided else "C"
        return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, layout)
    if isinstance(value, tuple):
        hints = value._hints if isinstance(value, Struct) else type(value).__annotations__
        fields = list(map(_numba_type, value, hints.values()))
        return numba.types.BaseTuple.from_types(fields, type(value))
    return _SCALARS[hint]


@functools.cache
def _compile(function: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{cache.digest(signature)}"  # names the cache file
    with _jit_enabled():
        options = {**_OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
        dispatcher = numba.njit(**options)(twin)
        dispatcher._cache = cache.cache_for(twin)
        dispatcher.compile(signature)
    return functools.partial(dispatcher.overloads[signature].entry_point)


@contextlib.contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging the user's own functions. Kernels have no Python form."""
    settings = vars(numba.config)
    with global_compiler_lock:
        numba.config.reload_config()
        disabled, settings["DISABLE_JIT"] = settings["DISABLE_JIT"], 0
        try:
            yield
        finally:
            settings["DISABLE_JIT"] = disabled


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
