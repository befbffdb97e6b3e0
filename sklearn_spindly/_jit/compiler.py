"""Structs and kernels.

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
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import overload, register_jitable

from . import cache

T = TypeVar("T")
S = TypeVar("S", bound="Struct")
F = TypeVar("F", bound=Callable[..., Any])

# An array whose strides change from call to call.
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
        if not fields.keys() <= self._hints.keys():
            raise TypeError(f"{type(self).__name__} has no field {fields.keys() - self._hints}.")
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
    """A function that is compiled on demand, for the kinds of arguments that it is given."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *args: Any) -> Any:
        return self.trusting(kind_of(args), *args)

    def trusting(self, kind: Hashable, *args: Any) -> Any:
        """For calls of a microsecond. `kind` must tell apart all that `kind_of` would."""
        if kind not in self:
            hints = [p.annotation for p in inspect.signature(self.function).parameters.values()]
            self[kind] = _compile(self.function, tuple(map(_numba_type, args, hints)))
        return self[kind](*args)


def kind_of(value: object) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    return (type(value), *map(kind_of, value)) if isinstance(value, tuple) else None


class Remote:
    """A struct as Python sees it, with each method a kernel of its own.

    A method must always be given the same kinds of arguments.
    """

    def __init__(self, struct: Struct) -> None:
        self.struct, self.kind = struct, kind_of(struct)

    def __getattr__(self, name: str) -> object:
        member = getattr(self.struct, name)
        if inspect.ismethod(member):
            member = functools.partial(_first_call, self, name)
        setattr(self, name, member)
        return member


def _first_call(owner: Remote, name: str, *args: object) -> object:
    kernel, kind = kernel_of(getattr(type(owner.struct), name)), (owner.kind, kind_of(args))
    result = kernel.trusting(kind, owner.struct, *args)
    setattr(owner, name, functools.partial(kernel[kind], owner.struct))
    return result


def remote(struct: S) -> S:
    return cast(S, Remote(struct))


kernel_of = functools.cache(Kernel)


def _numba_type(value: Any, hint: Any) -> Any:
    if isinstance(value, np.ndarray):
        layout: Any = "A" if hint == Strided or not value.flags.c_contiguous else "C"
        return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, layout)
    if isinstance(value, tuple):
        hints = value._hints if isinstance(value, Struct) else type(value).__annotations__
        fields = list(map(_numba_type, value, hints.values()))
        return numba.types.BaseTuple.from_types(fields, type(value))
    return _SCALARS[hint]


@functools.cache
def _compile(function: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = (
        f"{function.__name__}_{cache.digest(function, signature)}"  # names the cache file
    )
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
