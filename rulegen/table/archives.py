"""Compressed files and zip archives, unpacked as they are read."""

import bz2
import gzip
import lzma
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

from rulegen.errors import InputError
from rulegen.table import limits
from rulegen.table.sources import GuardedStream, Source, check_size, is_data, reporting_damage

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
        inner = GuardedStream(opener(source.stream), source.name, most)
        yield from unpacked(inner.source(), packed_size, depth + 1)
        return
    with source.on_disk() as path:
        for member in _unzipped(path, source.name, most):
            yield from [member] if member.path else unpacked(member, packed_size, depth + 1)


def _unzipped(path: Path, name: str, most: int | None) -> Iterator[Source]:
    """A workbook is a zip too, but it is one table, and stays on disk as it is."""
    with reporting_damage(name):
        archive = zipfile.ZipFile(path)
    with archive, path.open("rb") as stream:
        is_workbook = "xl/workbook.xml" in archive.namelist()
        size = sum(member.file_size for member in archive.infolist())
        check_size(size, limits.UNPACKED_BYTES if is_workbook else most, name)
        yield from [Source(name, stream, path)] if is_workbook else _members(archive, name)


def _members(archive: zipfile.ZipFile, path: str) -> Iterator[Source]:
    sized = (member.filename for member in archive.infolist() if member.file_size)
    names = sorted(name for name in sized if is_data(PurePath(name)))
    if not names:
        raise InputError("The archive holds no data file.", path=path)
    for name in names:
        with reporting_damage(path):
            stream = archive.open(name)
        with stream:
            yield GuardedStream(stream, f"{path}/{name}").source()
