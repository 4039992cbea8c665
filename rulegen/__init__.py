"""Turn labelled network traffic into small detection rules, proved equal to a decision tree."""

from typing import TYPE_CHECKING

from rulegen.errors import CheckFailedError, InputError, RulegenError
from rulegen.lazy import lazy_attributes
from rulegen.version import __version__

if TYPE_CHECKING:
    from rulegen.estimator.classifier import RuleTreeClassifier
    from rulegen.estimator.importing import from_sklearn
    from rulegen.pipeline.compare import compare
    from rulegen.pipeline.policy import load
    from rulegen.pipeline.train import train

_MODULE_OF = {
    "RuleTreeClassifier": "estimator.classifier",
    "compare": "pipeline.compare",
    "from_sklearn": "estimator.importing",
    "load": "pipeline.policy",
    "train": "pipeline.train",
}

__all__ = [
    "CheckFailedError",
    "InputError",
    "RuleTreeClassifier",
    "RulegenError",
    "__version__",
    "compare",
    "from_sklearn",
    "load",
    "train",
]

__getattr__ = lazy_attributes(__name__, _MODULE_OF)
