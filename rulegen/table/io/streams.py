"""A table's bytes, unpacked on the fly if they are compressed or in a zip archive."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from rulegen.errors import InputError
from rulegen.table import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\x00": lzma.open,
}
# zipfile reports a password, or a method that it lacks, as a RuntimeError.
_DAMAGE = (
    *(EOFError, OSError, RuntimeError, UnicodeError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
)
_NOT_DATA = (".", "_", "~$", "readme", "license")


@dataclass(frozen=True)
class Source:
    name: str
    stream: io.BufferedReader[Any]
    path: Path | None
    """Where these very bytes lie on disk, if they do."""

    @classmethod
    def of_stream(cls, stream: Any, name: str, most: int | None = None) -> Source:
        """For bytes that are not on disk. Reading more than `most` of them is refused."""
        return cls(name, io.BufferedReader(_Stream(stream, name, most)), None)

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


def is_data(path: PurePath) -> bool:
    names = (part.lower() for part in path.parts if "=" not in part[1:] or part[0] == ".")
    return not any(name.startswith(_NOT_DATA) for name in names)


def unpacked(source: Source, packed_size: int | None, depth: int = 0) -> Iterator[Source]:
    """The tables inside whatever compresses or archives them."""
    opener = next((o for magic, o in _DECOMPRESSORS.items() if source.starts_with(magic)), None)
    if opener is None and not source.starts_with(_ZIP):
        yield source
        return
    if depth >= limits.NESTED_ARCHIVES:
        raise InputError("Archives are nested too deep. Unpack the file first.", path=source.name)
    most = packed_size and max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * packed_size)
    if opener is not None:
        inner = Source.of_stream(opener(source.stream), source.name, most)
        yield from unpacked(inner, packed_size, depth + 1)
        return
    with source.on_disk() as path:
        for member in _unzipped(path, source.name, most):
            yield from [member] if member.path else unpacked(member, packed_size, depth + 1)


def _unzipped(path: Path, name: str, most: int | None) -> Iterator[Source]:
    """A workbook is a zip too, but it is one table, and stays on disk as it is."""
    with _reporting_damage(name):
        archive = zipfile.ZipFile(path)
    with archive, path.open("rb") as stream:
        is_workbook = "xl/workbook.xml" in archive.namelist()
        size = sum(member.file_size for member in archive.infolist())
        _check_size(size, limits.UNPACKED_BYTES if is_workbook else most, name)
        yield from [Source(name, stream, path)] if is_workbook else _members(archive, name)


def _members(archive: zipfile.ZipFile, path: str) -> Iterator[Source]:
    sized = (member.filename for member in archive.infolist() if member.file_size)
    names = sorted(name for name in sized if is_data(PurePath(name)))
    if not names:
        raise InputError("The archive holds no data file.", path=path)
    for name in names:
        with _reporting_damage(path):
            stream = archive.open(name)
        with stream:
            yield Source.of_stream(stream, f"{path}/{name}")


class _Stream(io.RawIOBase):
    """Gives bytes as soon as it has any, reports damage and stops at a limit."""

    def __init__(self, stream: Any, name: str, most: int | None = None) -> None:
        self._stream, self._name, self._most = stream, name, most
        self._size = 0

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(getattr(self._stream, "fileno", super().fileno)())

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._name):
            piece = self._stream.read1(len(buffer))
        buffer[: len(piece)] = piece
        self._size += len(piece)
        _check_size(self._size, self._most, self._name)
        return len(piece)


def _check_size(size: int, most: int | None, path: str) -> None:
    if most and size > most:
        raise InputError(
            f"It unpacks to more than {most / limits.GIB:.1f} GiB, which is the limit for such a "
            "file. If that is its real size, unpack it, or save it as CSV, first.",
            path=path,
        )


@contextmanager
def _reporting_damage(path: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"It cannot be unpacked: {error}.", path=path) from error
