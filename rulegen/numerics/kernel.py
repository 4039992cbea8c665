"""How kernels are compiled: once, cached on disk, and free of the GIL.

Kernels allocate nothing: their callers hand them every array. That lets numba leave out reference
counting, which would otherwise cost more than the work in a small node.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numpy.typing import NDArray

from rulegen.progress import log

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_kernels: set[object] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba renews a cached kernel only when its own file changes, but names the cache after this.
    function.__qualname__ += f"-{_imported_helpers_checksum(function):x}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # numba tries the package's folder and then the user's cache; with neither, each run compiles.
    with suppress(RuntimeError):
        compiled._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    _kernels.add(compiled)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, into each of them."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def _imported_helpers_checksum(function: Callable[..., Any]) -> int:
    helpers = filter(numba.extending.is_jitted, function.__globals__.values())
    files = {each.py_func.__code__.co_filename for each in helpers}
    files.discard(function.__code__.co_filename)
    return zlib.crc32(b"".join(Path(file).read_bytes() for file in sorted(files)))


class _QuickCache(caching.FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, and SciPy. That takes longer than
        # growing most trees, and only compiling needs it.
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] in _kernels and not self.announced:
            self.announced = True
            log.info("Compiling for this machine, which takes some seconds; later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
