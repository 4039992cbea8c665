"""How kernels are compiled: once, cached on disk, and free of the GIL.

Kernels allocate nothing: their callers hand them every array. That lets numba leave out reference
counting, which would otherwise cost more than the work in a small node.

numba renews a cached kernel when the kernel's own file changes. After editing a helper that
another file's kernels call, delete their `__pycache__`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from rulegen.progress import log

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # numba tries the package's folder and then the user's cache; with neither, each run compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, into each of them."""
    compile_inline = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compile_inline(function))


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("rulegen.")
        if ours and not self.announced:
            self.announced = True
            log.info("Compiling for this machine, which takes some seconds; later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
