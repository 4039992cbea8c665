"""A call of a pipeline function, written down so that it can be repeated."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rulegen.model.values import cell_text


def command_line(command: str, arguments: Iterable[Any], options: Mapping[str, Any]) -> str:
    words = [word for argument in arguments for word in _words(plain(argument))]
    words += [word for name, value in options.items() for word in _spelt(name, plain(value))]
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


def _spelt(name: str, value: Any) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if value is True:
        yield flag
        return
    for word in _words(",".join(value) if name == "names" else value):
        yield from (flag, word)


def _words(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return list(map(str, value if isinstance(value, list) else [value]))
