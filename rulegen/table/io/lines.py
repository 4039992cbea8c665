"""A stream of text as blocks of whole UTF-8 lines: large from a file, prompt from a pipe."""

import codecs
import select
from collections.abc import Iterator

import numpy as np

from rulegen.errors import InputError
from rulegen.table import limits
from rulegen.table.io.streams import Source

_PIPE_BYTES = 1 << 16
BLOCK_BYTES = limits.LINE_BYTES - _PIPE_BYTES
"""Larger blocks read faster, but none may hide a line that is past the limit."""
_PAUSE_SECONDS = 0.002


class Lines:
    def __init__(self, source: Source, encoding: str, longest: int | None = None) -> None:
        self._longest = longest or limits.LINE_BYTES
        self.path = source.name
        self.number = 1
        """Of the next line to be taken."""
        self._encoding = encoding
        self._pieces = _with_line_feeds(self._as_utf8(_pieces(source)))
        self._waiting = b""
        self._unfinished = b""

    def peek(self) -> bytes:
        """The buffered lines, waiting for one if there is none; empty at the end."""
        if not self._waiting:
            self.read_more()
        return self._waiting

    def read_more(self) -> bool:
        """Add to the buffered lines; False at the end."""
        for piece in self._pieces:
            end = piece.rfind(b"\n") + 1
            self._check_length(len(self._unfinished) + (piece.find(b"\n") if end else len(piece)))
            if end:
                self._waiting += self._unfinished + piece[:end]
                self._unfinished = piece[end:]
                return True
            self._unfinished += piece
        last, self._unfinished = self._unfinished.removesuffix(b"\x1a"), b""
        if last:
            self._waiting += last + b"\n"
        return bool(last)

    def take(self, size: int | None = None) -> bytes:
        """The buffered lines, or their first `size` bytes."""
        block = self.peek()[:size]
        self._waiting = self._waiting[len(block) :]
        self.number += _count_lines(block)
        return block

    def take_text(self, size: int | None = None) -> str:
        first_line = self.number
        return self.decode(self.take(size), first_line)

    def decode(self, block: bytes, first_line: int) -> str:
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            raise self._wrong_encoding(first_line + block.count(b"\n", 0, error.start)) from error

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(problem, path=self.path, line=line)

    def _as_utf8(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            "".encode(self._encoding)
        except LookupError:
            raise InputError(f"--encoding {self._encoding} is not a known encoding.") from None
        if codecs.lookup(self._encoding).name != "utf-8":
            pieces = (text.encode() for text in codecs.iterdecode(pieces, self._encoding))
        try:
            yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
            yield from pieces
        except UnicodeError as error:
            raise self._wrong_encoding() from error

    def _wrong_encoding(self, line: int | None = None) -> InputError:
        return self.error(
            f"This is not {self._encoding.upper()} text. Name its encoding with --encoding, "
            "such as cp1252, gbk or utf-16.",
            line,
        )

    def _check_length(self, length: int) -> None:
        if length > self._longest:
            raise self.error(
                f"The line is longer than the limit of {self._longest // limits.MIB:,} MiB.",
                self.number + self._waiting.count(b"\n"),
            )


def _count_lines(block: bytes) -> int:
    """Several times faster than `bytes.count`, in parts that fit the processor's cache."""
    data, size = np.frombuffer(block, np.uint8), 4 * _PIPE_BYTES
    parts = (data[start : start + size] for start in range(0, len(data), size))
    return sum(int(np.count_nonzero(part == ord("\n"))) for part in parts)


def _pieces(source: Source) -> Iterator[bytes]:
    while piece := _up_to_a_line_end(source) if source.path else _whatever_is_ready(source):
        yield piece


def _up_to_a_line_end(source: Source) -> bytes:
    """Looking ahead in a file saves copying each block to mend its last line."""
    start = source.stream.tell()
    source.stream.seek(start + BLOCK_BYTES)
    source.stream.readline(_PIPE_BYTES)
    size = source.stream.tell() - start
    source.stream.seek(start)
    return source.stream.read(size)


def _whatever_is_ready(source: Source) -> bytes:
    parts, size = [], 0
    while size < BLOCK_BYTES and (part := source.stream.read1(min(_PIPE_BYTES, BLOCK_BYTES))):
        parts.append(part)
        size += len(part)
        if _would_wait(source):
            break
    return b"".join(parts)


def _would_wait(source: Source) -> bool:
    try:
        descriptor = source.stream.fileno()
    except OSError:  # it is not fed by the operating system, so it never waits
        return False
    try:
        return not select.select([descriptor], [], [], _PAUSE_SECONDS)[0]
    except OSError:  # Windows cannot tell
        return True


def _with_line_feeds(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Classic Mac files end each line with a carriage return alone."""
    first = next(pieces, b"")
    if b"\n" in first or b"\r" not in first.rstrip(b"\r"):
        yield first
        yield from pieces
    else:
        yield first.replace(b"\r", b"\n")
        yield from (piece.replace(b"\r", b"\n") for piece in pieces)
