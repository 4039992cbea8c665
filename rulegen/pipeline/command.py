"""Keyword options: sorted into their dataclasses, and written back as a command line."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rulegen.errors import InputError
from rulegen.model.values import cell_text
from rulegen.phrases import option_name

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Texts = str | Sequence[str]
"""An option that may repeat also takes a single value."""
FilePath = str | os.PathLike[str]
FilePaths = FilePath | Sequence[FilePath]
Options = TypeVar("Options", bound="DataclassInstance")


def picked(kind: type[Options], keywords: Mapping[str, Any]) -> Options:
    """A dataclass from a command's `locals()`. None or `()` leaves an option at its default."""
    given = {}
    for field in fields(kind):
        value = keywords.get(field.name)
        if value is None or (isinstance(value, tuple) and not value):
            continue
        if field.default == ():
            value = as_texts(value)
        elif field.type == str | None:  # a frame's columns may be named by numbers
            value = str(value)
        given[field.name] = value.item() if isinstance(value, np.generic) else value
    return kind(**given)


def as_texts(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    values = value if isinstance(value, list | tuple | set) else [value]
    return tuple(cell_text(os.fspath(v) if isinstance(v, os.PathLike) else v) for v in values)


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


def check_base_rate(base_rate: float | None) -> None:
    if base_rate is not None and not 0 < base_rate < 1:
        raise InputError(
            "--base-rate is the share of flows that are attacks, above 0 and below 1, not "
            f"{base_rate:g}. For one flow in a thousand, give 0.001."
        )
