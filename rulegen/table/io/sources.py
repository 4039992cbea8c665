"""The files that a user names: paths, folders and stdin."""

from __future__ import annotations

import hashlib
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rulegen.errors import InputError, suggestion
from rulegen.table.io.folders import Partition, data_files
from rulegen.table.io.streams import Source
from rulegen.table.options import Data

STDIN = "stdin"


@dataclass(frozen=True)
class File:
    name: str
    path: Path | None
    """None for stdin."""
    partition: Partition = field(default=(), kw_only=True)

    @property
    def size(self) -> int | None:
        """None for a pipe."""
        return self.path.stat().st_size if self.path and self.path.is_file() else None

    def sha256(self) -> str | None:
        if self.path is None or self.size is None:
            return None
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @contextmanager
    def open(self) -> Iterator[Source]:
        if self.size is None and sys.platform != "win32":
            # Polars has reads resume after Ctrl-C, which would leave us waiting on a quiet pipe.
            signal.siginterrupt(signal.SIGINT, True)
        if self.path is None:
            if sys.stdin is None:
                raise InputError("It is closed. Pipe the data in, or name a file.", path=self.name)
            yield Source.of_stream(sys.stdin.buffer, self.name)
            return
        with self.path.open("rb") as stream:
            yield Source(self.name, stream, self.path if self.path.is_file() else None)


def list_files(data: Data) -> list[File] | None:
    """The files that the data names; None if it is a table in memory."""
    named = [data] if isinstance(data, str | os.PathLike) else data
    if not (isinstance(named, list | tuple) and named):
        return None
    if not all(isinstance(item, str | os.PathLike | File) for item in named):
        return None
    return [file for item in named for file in _files_of(item)]


@contextmanager
def rereadable(data: Data) -> Iterator[Data]:
    """The same data, with whatever can be read only once copied aside."""
    files = list_files(data)
    if files is None:
        yield list(data) if isinstance(data, Iterator) else data
        return
    with ExitStack() as stack:
        sources = {f: stack.enter_context(f.open()) for f in files if f.size is None}
        copies = {f: stack.enter_context(source.on_disk()) for f, source in sources.items()}
        yield [replace(file, path=copies.get(file, file.path)) for file in files]


def _files_of(item: str | os.PathLike[str] | File) -> Sequence[File]:
    if isinstance(item, File):
        return [item]
    if str(item) == "-":
        return [File(STDIN, None)]
    path = Path(item)
    if not path.exists():
        beside = [str(other) for other in path.parent.glob("*")]
        raise InputError(f"There is no such file.{suggestion(str(path), beside)}", path=path)
    if not path.is_dir():
        return [File(str(path), path)]
    if files := [File(str(p), p, partition=partition) for p, partition in data_files(path)]:
        return files
    raise InputError("The folder holds no data file.", path=path)
