"""The `DATA` arguments as captures: each is a file, a folder or a frame from one network."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats import frames
from rulegen.table.io.pieces import Piece
from rulegen.table.io.sources import File, list_files
from rulegen.table.options import Data, ReadOptions
from rulegen.table.reading import IN_MEMORY


@dataclass(frozen=True)
class Capture:
    name: str
    sources: tuple[str, ...]
    """The names of its files."""


@dataclass(frozen=True, eq=False)
class _Frame(Piece):
    """One of several tables in memory."""

    frame: Data

    @property
    def size(self) -> int:
        return 0

    def chunks(self, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
        return (replace(c, path=self.name) for c in frames.read(self.frame, options, wanted))


def as_captures(data: Data) -> tuple[Data, tuple[Capture, ...]]:
    """The data in a form that the readers take, and its captures."""
    arguments = data if isinstance(data, list | tuple) else [data]
    if not arguments or not all(map(_is_argument, arguments)) or _is_frame(data):
        return data, (Capture(IN_MEMORY, (IN_MEMORY,)),)
    files: list[File] = []
    captures = []
    for place, argument in enumerate(arguments, 1):
        own = list_files(argument) or [_Frame(f"table {place}", None, argument)]
        name = os.fspath(argument) if isinstance(argument, str | os.PathLike) else own[0].name
        captures.append(Capture(name, tuple(file.name for file in own)))
        files += own
    return files, tuple(captures)


def _is_frame(data: Data) -> bool:
    return hasattr(data, "collect_schema") or getattr(data, "ndim", None) == 2


def _is_argument(data: Data) -> bool:
    return isinstance(data, str | os.PathLike | File) or _is_frame(data)
