"""Growing and pruning a decision tree.

Names are imported on first use, so that reading the options or hashing rows loads no numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulegen.learn.options import LearnOptions

if TYPE_CHECKING:
    from rulegen.learn.gains import root_gains
    from rulegen.learn.hashing import row_hashes
    from rulegen.learn.holdout import hold_out
    from rulegen.learn.learner import Learned, learn

__all__ = ["LearnOptions", "Learned", "hold_out", "learn", "root_gains", "row_hashes"]

_MODULES = {
    "Learned": "learner",
    "hold_out": "holdout",
    "learn": "learner",
    "root_gains": "gains",
    "row_hashes": "hashing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
