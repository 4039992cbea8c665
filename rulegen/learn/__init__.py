"""Growing and pruning a decision tree.

All but the options are imported on first use, so that `--help` loads neither NumPy nor numba.
"""

from typing import TYPE_CHECKING

from rulegen.lazy import lazy_attributes
from rulegen.learn.options import LearnOptions

if TYPE_CHECKING:
    from rulegen.learn.data.holdout import Split, hold_out
    from rulegen.learn.grow.gains import root_gains
    from rulegen.learn.inputs import Inputs
    from rulegen.learn.learner import Learned, learn

__all__ = ["Inputs", "LearnOptions", "Learned", "Split", "hold_out", "learn", "root_gains"]

_MODULE_OF = {
    "Inputs": "inputs",
    "Learned": "learner",
    "Split": "data.holdout",
    "hold_out": "data.holdout",
    "learn": "learner",
    "root_gains": "grow.gains",
}

__getattr__ = lazy_attributes(__name__, _MODULE_OF)
