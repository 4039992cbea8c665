"""The `DATA` arguments as captures: each is a file, a folder or a frame, and may have a class."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rulegen.errors import InputError
from rulegen.model.labels import label_key
from rulegen.model.values import cell_text
from rulegen.table.io.pieces import FramePiece
from rulegen.table.io.sources import File, list_files
from rulegen.table.labelling.given import Capture, Labelling
from rulegen.table.options import Data, ReadOptions
from rulegen.table.reading import IN_MEMORY

Argument = tuple[str | None, Data]
"""A class, if one is given, and a path or a frame."""


def with_captures(data: Data, reading: ReadOptions) -> tuple[Data, ReadOptions]:
    """The data without its classes, and options that know each file's capture and class."""
    data = list(data) if isinstance(data, Iterator) else data
    arguments = _arguments(data)
    if not arguments:
        captures = [Capture(IN_MEMORY, (IN_MEMORY,))]
    elif any(_is_remote(table) for _, table in arguments):
        data, captures = _remote(arguments)
    else:
        data, captures = _local(arguments)
    return data, replace(reading, labelling=Labelling(tuple(captures)))


def _arguments(data: Data) -> list[Argument]:
    """Empty for a lone table in memory."""
    if isinstance(data, Mapping):
        arguments: list[Argument] = [(cell_text(label), table) for label, table in data.items()]
    elif isinstance(data, str | os.PathLike):
        arguments = [_split(data)]
    elif isinstance(data, list | tuple) and data and _is_table(data[0]):
        arguments = list(map(_split, data))
    else:
        return []
    return arguments if all(_is_table(table) for _, table in arguments) else []


def _split(argument: Data) -> Argument:
    if not isinstance(argument, str) or os.path.lexists(argument):
        return None, argument
    label, _, path = argument.partition("=")
    is_mistyped_path = "/" in label and not os.path.lexists(path)
    if not (label.strip() and path) or is_mistyped_path:
        return None, argument
    # Not every shell expands a ~ after the =.
    return label.strip(), str(Path(path).expanduser()) if path.startswith("~/") else path


def _is_table(data: Data) -> bool:
    is_frame = hasattr(data, "collect_schema") or _is_remote(data)
    return isinstance(data, str | os.PathLike | File) or is_frame or getattr(data, "ndim", 0) == 2


def _is_remote(data: Data) -> bool:
    return "://" in data if isinstance(data, str) else hasattr(type(data), "sparkSession")


def _remote(arguments: Sequence[Argument]) -> tuple[Data, list[Capture]]:
    labels, tables = zip(*arguments, strict=True)
    are_named = all(isinstance(table, str | os.PathLike) for table in tables)
    if len(set(labels)) > 1 or (len(tables) > 1 and not are_named):
        raise InputError(
            "Spark frames and locations are read as one capture, with at most one class. Join "
            "them, and give the classes in a column or with --labels."
        )
    name = ", ".join(map(os.fspath, tables)) if are_named else "Spark frame"
    return list(tables) if are_named else tables[0], [Capture(name, (), labels[0])]


def _local(arguments: Sequence[Argument]) -> tuple[list[File], list[Capture]]:
    files: list[File] = []
    captures = []
    label_of: dict[Path, str | None] = {}
    for place, (label, table) in enumerate(arguments, 1):
        own = _files(label, table) or [FramePiece(f"table {place}", None, table, is_batch=False)]
        name = os.fspath(table) if isinstance(table, str | os.PathLike) else own[0].name
        captures.append(Capture(name, tuple(file.name for file in own), label))
        files += own
        for path in (file.path for file in own if file.path):
            earlier = label_of.setdefault(path.resolve(), label)
            if label_key(earlier or "") != label_key(label or ""):
                both = " and ".join(f"as {x!r}" if x else "with no class" for x in (earlier, label))
                raise InputError(f"The file is given twice: {both}. Give it once.", path=path)
    return files, captures


def _files(label: str | None, table: Data) -> list[File] | None:
    """No shell expands the pattern in `scan=logs/*.log`."""
    is_pattern = label is not None and isinstance(table, str) and not os.path.lexists(table)
    return list_files(sorted(glob.glob(table)) or table if is_pattern else table)  # noqa: PTH207
