"""Machine code on disk. The cache only ever saves time: whatever is wrong with it, we compile."""

import contextlib
import hashlib
import sys
import zlib
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

import numba
from numba.core import caching, compiler, registry, serialize
from numba.core.base import BaseContext


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith((".py", ".pyc")) and folder.name != "__pycache__":
            yield entry.read_bytes()


_PACKAGE = __name__.partition(".")[0]
# Read on import, with the code itself: by the first call an upgrade may have replaced the files.
_SOURCE_DIGEST = hashlib.sha256(b"".join(_sources(resources.files(_PACKAGE)))).digest()


def _outside_sources(owner: object) -> Iterator[bytes]:
    """The files, beyond this package, of a function or of the classes within a numba type."""
    for member in owner if isinstance(owner, tuple) else getattr(owner, "types", ()):
        yield from _outside_sources(member)
    for each in getattr(getattr(owner, "instance_class", None), "__mro__", [owner]):
        path = getattr(sys.modules.get(name := getattr(each, "__module__", "")), "__file__", None)
        if path and name.partition(".")[0] not in (_PACKAGE, "numba"):
            yield Path(path).read_bytes()


def digest(function: Callable[..., object], signature: tuple[numba.types.Type, ...]) -> str:
    """Of all that machine code depends on. numba looks only at the date of one source file."""
    sources = b"".join([_SOURCE_DIGEST, *_outside_sources((function, *signature))])
    processor = registry.cpu_target.target_context.codegen().magic_tuple()
    settings = signature, processor, numba.__version__, vars(numba.config)["BOUNDSCHECK"]
    return hashlib.sha256(sources + repr(settings).encode()).hexdigest()[:16]


class _CheckedFile(caching.IndexDataCacheFile):
    """Machine code with a flipped bit would crash the process, so it is stored with a checksum."""

    def _save_data(self, name: str, data: object) -> None:
        super()._save_data(name, zlib.compress(serialize.dumps(data), 1))

    def _load_data(self, name: str) -> object:
        return serialize.loads(zlib.decompress(super()._load_data(name)))


class _ForgivingCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFile(self.cache_path, self._impl.filename_base, 0)

    def load_overload(self, sig: object, context: BaseContext) -> compiler.CompileResult | None:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            return super().load_overload(sig, context)
        return None

    def save_overload(self, sig: object, data: compiler.CompileResult) -> None:
        with contextlib.suppress(OSError):
            self._impl.locator.ensure_cache_path()
            self.flush()  # the index has this one entry, and may be damaged
            super().save_overload(sig, data)


def cache_for(function: Callable[..., object]) -> caching.FunctionCache | caching.NullCache:
    try:
        return _ForgivingCache(function)
    except (RuntimeError, OSError):  # there is nowhere to write
        return caching.NullCache()
