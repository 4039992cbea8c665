"""Package attributes that are imported on first use, since numba and scikit-learn load slowly."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_attributes(package: str, module_of: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, given the submodule that defines each name.

    `submodule:other` is for one that has another name there.
    """

    def attribute(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module, _, own_name = module_of[name].partition(":")
        return getattr(import_module(f"{package}.{module}"), own_name or name)

    return attribute
