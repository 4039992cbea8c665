"""From what the user named to streams of bytes: files, folders and stdin."""

from __future__ import annotations

import hashlib
import io
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from rulegen.errors import InputError, suggestion
from rulegen.table import limits
from rulegen.table.options import Data

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STDIN = "stdin"

# zipfile reports a password, or a method that it lacks, as a RuntimeError.
_DAMAGE = (
    *(EOFError, OSError, RuntimeError, UnicodeError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
)
_NOT_DATA = (".", "_", "~$", "readme", "license")


@dataclass(frozen=True)
class File:
    name: str
    path: Path | None
    """None for stdin."""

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
        if self.path is None:
            yield Source(
                self.name, io.BufferedReader(GuardedStream(sys.stdin.buffer, self.name)), None
            )
            return
        with self.path.open("rb") as stream:
            yield Source(self.name, stream, self.path if self.path.is_file() else None)


@dataclass(frozen=True)
class Source:
    name: str
    stream: io.BufferedReader[Any]
    path: Path | None
    """Where these very bytes lie on disk, if they do."""

    def starts_with(self, magic: bytes | tuple[bytes, ...]) -> bool:
        return self.stream.peek().startswith(magic)

    def share_read(self) -> float | None:
        """None where that is unknown: for a pipe, and for a zip, which is read by other means."""
        place = self.stream.tell() if self.path else 0
        return place / self.path.stat().st_size if self.path and place else None

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """For the formats that are read from their end, and for input that is read twice."""
        if self.path is not None:
            yield self.path
            return
        with tempfile.TemporaryDirectory(prefix="rulegen-") as folder:
            copy = Path(folder, "input")
            with copy.open("wb") as file:
                shutil.copyfileobj(self.stream, file, limits.MIB)
            yield copy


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
    inside = [p for p in sorted(path.rglob("*")) if p.is_file() and is_data(p.relative_to(path))]
    if files := [File(str(found), found) for found in inside if found.stat().st_size]:
        return files
    raise InputError("The folder holds no data file.", path=path)


def is_data(path: PurePath) -> bool:
    return not any(part.lower().startswith(_NOT_DATA) for part in path.parts)


class GuardedStream(io.RawIOBase):
    """Gives bytes as soon as it has any, reports damage and stops at a limit."""

    def __init__(self, stream: Any, name: str, most: int | None = None) -> None:
        self._stream, self._name, self._most = stream, name, most
        self._size = 0

    def source(self) -> Source:
        return Source(self._name, io.BufferedReader(self), None)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(getattr(self._stream, "fileno", super().fileno)())

    def readinto(self, buffer: Any) -> int:
        with reporting_damage(self._name):
            piece = self._stream.read1(len(buffer))
        buffer[: len(piece)] = piece
        self._size += len(piece)
        check_size(self._size, self._most, self._name)
        return len(piece)


def check_size(size: int, most: int | None, path: str) -> None:
    if most and size > most:
        raise InputError(
            f"It unpacks to more than {most / limits.GIB:.1f} GiB, which is the limit for such a "
            "file. If that is its real size, unpack it, or save it as CSV, first.",
            path=path,
        )


@contextmanager
def reporting_damage(path: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"It cannot be unpacked: {error}.", path=path) from error
