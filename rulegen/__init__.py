"""Turn labelled network traffic into small detection rules, proved equal to a decision tree."""

from typing import TYPE_CHECKING

from rulegen.errors import CheckFailedError, InputError, RulegenError
from rulegen.lazy import lazy_attributes
from rulegen.version import __version__

if TYPE_CHECKING:
    from rulegen.estimator.classifier import RuleTreeClassifier
    from rulegen.estimator.importing import from_sklearn
    from rulegen.pipeline.alerts import alerts
    from rulegen.pipeline.apply import apply
    from rulegen.pipeline.compare import compare
    from rulegen.pipeline.diff import diff
    from rulegen.pipeline.evaluate import evaluate
    from rulegen.pipeline.explain import explain
    from rulegen.pipeline.export import export
    from rulegen.pipeline.inspect import inspect
    from rulegen.pipeline.policy import load
    from rulegen.pipeline.train import train
    from rulegen.pipeline.verify import verify as verify_policy

_COMMANDS = (
    "alerts",
    "apply",
    "compare",
    "diff",
    "evaluate",
    "explain",
    "export",
    "inspect",
    "train",
)
_MODULE_OF = {
    **{name: f"pipeline.{name}" for name in _COMMANDS},
    "RuleTreeClassifier": "estimator.classifier",
    "from_sklearn": "estimator.importing",
    "load": "pipeline.policy",
    "verify_policy": "pipeline.verify:verify",
}

__all__ = [
    "CheckFailedError",
    "InputError",
    "RuleTreeClassifier",
    "RulegenError",
    "__version__",
    "alerts",
    "apply",
    "compare",
    "diff",
    "evaluate",
    "explain",
    "export",
    "from_sklearn",
    "inspect",
    "load",
    "train",
    "verify_policy",
]

__getattr__ = lazy_attributes(__name__, _MODULE_OF)


def __dir__() -> list[str]:
    return __all__
