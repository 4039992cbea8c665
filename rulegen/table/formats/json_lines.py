"""A JSON object a line, or one array of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rulegen.table import limits
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dicts import RECORDS_PER_CHUNK, KeyedTable
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb'(\s*+(#|//).*\n)*+\s*(\[\s*(\{|\]|$)|\{\s*("|\}|$))')

_NO_RECORD = re.compile(r"\s*(#|//|$)")


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    table = KeyedTable(wanted, lines.path)
    if re.match(rb"\s*\[", lines.peek()):
        yield from table.chunks_of(_array(lines))
    while lines.peek():
        first_line = lines.number
        numbered = enumerate(lines.take_text().replace("\ufeff{", "{").split("\n"), first_line)
        present = [(line, text) for line, text in numbered if not _NO_RECORD.match(text)]
        for start in range(0, len(present), RECORDS_PER_CHUNK):
            some = present[start : start + RECORDS_PER_CHUNK]
            yield table.chunk(_records(some, lines), [line for line, _ in some])


def _records(numbered: list[tuple[int, str]], lines: Lines) -> list[Any]:
    """Parsed as one array, which is faster; and line by line if that fails, to find the fault."""
    with suppress(ValueError, RecursionError):
        records: list[Any] = json.loads(f"[{','.join(text for _, text in numbered)}]")
        if len(records) == len(numbered):
            return records
    return [_parse(text, lines, line) for line, text in numbered]


def _array(lines: Lines) -> Any:
    texts = []
    while lines.peek():
        texts.append(lines.take_text())
        if sum(map(len, texts)) > limits.UNPACKED_BYTES:
            raise lines.error("A JSON array must be under 1 GiB. Write an object a line instead.")
    return _parse("".join(texts), lines, 1)


def _parse(text: str, lines: Lines, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise lines.error(
            f"This is not valid JSON: {error.msg} at character {error.colno}. "
            "Each line must hold one whole object.",
            line + error.lineno - 1,
        ) from error
    except (RecursionError, ValueError) as error:
        raise lines.error("The JSON is nested too deep, or has too long a number.", line) from error
