"""Growing and pruning a decision tree.

What needs numba is imported on first use, so that reading the options does not load it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulegen.learn.holdout import hold_out
from rulegen.learn.options import LearnOptions
from rulegen.model.hashing import row_hashes

if TYPE_CHECKING:
    from rulegen.learn.gains import root_gains
    from rulegen.learn.learner import Learned, learn

__all__ = ["LearnOptions", "Learned", "hold_out", "learn", "root_gains", "row_hashes"]

_MODULES = {"Learned": "learner", "learn": "learner", "root_gains": "gains"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
