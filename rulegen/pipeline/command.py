"""Keyword options: sorted into their dataclasses, and written back as a command line."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from rulegen.errors import InputError, suggestion
from rulegen.model.values import cell_text
from rulegen.phrases import option_name


def grouped(options: Mapping[str, Any], *kinds: Any) -> list[Any]:
    """Keyword arguments as one instance of each dataclass. None leaves an option at its default."""
    known = [field.name for kind in kinds for field in fields(kind)]
    for name in options.keys() - known:
        raise InputError(f"There is no option {name!r}.{suggestion(name, known)}")
    return [_picked(kind, options) for kind in kinds]


def _picked(kind: Any, options: Mapping[str, Any]) -> Any:
    given = {}
    for field in fields(kind):
        if (value := options.get(field.name)) is None:
            continue
        if field.default == ():  # an option that may repeat also takes a single value
            values = value if isinstance(value, list | tuple | set) else [value]
            value = tuple(map(cell_text, values))
        elif field.type == str | None:  # a frame's columns may be named by numbers
            value = str(value)
        given[field.name] = value.item() if isinstance(value, np.generic) else value
    return kind(**given)


def chosen(*groups: Any) -> dict[str, Any]:
    """The options that are not at their defaults, ready for JSON."""
    return {
        field.name: plain(value)
        for group in groups
        for field in fields(group)
        if (value := getattr(group, field.name)) is not None
        and plain(value) != plain(field.default)
    }


def command_line(command: str, arguments: Iterable[Any], options: Mapping[str, Any]) -> str:
    words = [word for argument in arguments for word in _words(plain(argument))]
    words += [word for name, value in options.items() for word in _option_words(name, plain(value))]
    return shlex.join(["rulegen", command, *words])


def plain(value: Any) -> Any:
    """Paths as text, and what lives only in memory, such as a frame, by the name of its type."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value):
        return [os.fspath(item) for item in value]
    if isinstance(value, Mapping):
        return {cell_text(key): plain(item) for key, item in value.items()}
    return f"<{type(value).__name__}>"


def _option_words(name: str, value: Any) -> Iterator[str]:
    flag = f"--{option_name(name)}"
    if value is True:
        yield flag
        return
    for word in _words(",".join(value) if name == "names" else value):
        yield from (flag, word)


def _words(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return list(map(str, value if isinstance(value, list) else [value]))
