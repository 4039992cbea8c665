"""How kernels are compiled: once, cached on disk, and free of the GIL.

Kernels allocate nothing: their callers hand them every array. That lets numba leave out reference
counting. All use of numba's internals is in this module, and a numba without them is only slower.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

from rulegen.progress import log

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

_kernels: set[object] = set()
_helpers: set[int] = set()


def _supported(**options: Any) -> dict[str, Any]:
    """Those of these undocumented options that this numba knows."""
    with suppress(AttributeError):
        known = cast(Any, numba.core).cpu.CPUTargetOptions
        return {name: value for name, value in options.items() if hasattr(known, name)}
    return {}


_OPTIONS = {"error_model": "numpy", **_supported(_nrt=False, no_cfunc_wrapper=True)}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba renews a cached kernel only when its own file changes, but names the cache after this.
    function.__qualname__ += f"-{_imported_helpers_checksum(function):x}"
    try:
        compiled: Any = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(AttributeError):
        compiled._cache = _ForgivingCache(compiled._cache)
    _kernels.add(compiled)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, into each of them."""
    _helpers.add(id(function))
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def _imported_helpers_checksum(function: Callable[..., Any]) -> int:
    helpers = (each for each in function.__globals__.values() if id(each) in _helpers)
    files = {each.__code__.co_filename for each in helpers} - {function.__code__.co_filename}
    return zlib.crc32(b"".join(Path(file).read_bytes() for file in sorted(files)))


class _ForgivingCache:
    """A file that is cut off, stale or cannot be written only means compiling again."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, *arguments: Any) -> Any:
        # load_overload first imports all that numba can compile, and SciPy. That takes longer than
        # growing most trees, and only compiling needs it.
        load = getattr(self._cache, "_load_overload", self._cache.load_overload)
        try:
            return load(*arguments)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self._cache.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            self._cache.save_overload(*arguments)


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] in _kernels and not self.announced:
            self.announced = True
            log.info("Compiling for this machine, which takes some seconds; later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
