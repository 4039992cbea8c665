"""A JSON object a line, or a document that holds an array of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rulegen.phrases import listed
from rulegen.table import limits
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dicts import DictTable, flattened, numbered_lines
from rulegen.table.formats.json_regular import RegularRecords
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb'(\s*+(#|//).*\n)*+\s*(\[\s*(\{|\]|$)|\{\s*("|\}|$))')
DOCUMENT = re.compile(rb"(\xef\xbb\xbf)?\s*(\{[^\n\[]*)?\[\s*\{")
"""It may be a document, which a program writes on one line however large it is."""

_FEW_OTHER_KEYS = 3
_METADATA = re.compile(r"(?i)\b(fields|columns|meta|messages|errors|failures|warnings|links)$")


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    table = DictTable(wanted, lines.path)
    while comment := re.match(rb"\s*(#|//).*\n", lines.peek()):
        lines.take(comment.end())
    if _is_document(lines):
        yield from table.chunks_of(_document(lines))
    regular = RegularRecords(table, options.needed, lambda numbered: _records(numbered, lines))
    while lines.peek():
        first_line, block = lines.number, lines.take()
        if chunk := regular.chunk(block, first_line):
            yield chunk
            continue
        text = lines.decode(block, first_line).replace("\ufeff{", "{")
        for numbered in numbered_lines(first_line, text):
            yield table.chunk(_records(numbered, lines), [line for line, _ in numbered])


def _records(numbered: list[tuple[int, str]], lines: Lines) -> list[Any]:
    """Parsed as one array, which is faster; and line by line if that fails, to find the fault."""
    with suppress(ValueError, RecursionError):
        records: list[Any] = json.loads(f"[{','.join(text for _, text in numbered)}]")
        if len(records) == len(numbered):
            return records
    return [value for line, text in numbered for value in _parse(text, lines, line, only=True)]


def _is_document(lines: Lines) -> bool:
    """An array, indented JSON, or a first line that wraps records and is not one itself."""
    first = lines.peek()[: lines.peek().find(b"\n") + 1]
    if re.match(rb"\s*(\[|\{\s*$)", first) or re.search(rb"[\[{]\s*$", first[-99:]):
        return True
    if not re.search(rb"\[\s*\{", first):
        return False
    (value,) = _parse(lines.decode(first, lines.number), lines, lines.number, only=True)
    if not _wrapped(value):
        return False
    # A record may hold a list of objects too, as Suricata's do. But it has others after it.
    while len(value) > 1 and not lines.peek()[len(first) :].strip() and lines.read_more():
        pass
    return len(value) == 1 or not lines.peek()[len(first) :].strip()


def _document(lines: Lines) -> list[Any]:
    first_line, texts = lines.number, []
    while lines.peek():
        texts.append(lines.take_text())
        if sum(map(len, texts)) > limits.UNPACKED_BYTES:
            raise lines.error(
                "A JSON document must be under 1 GiB. Write an object a line instead."
            )
    values, records = _parse("".join(texts), lines, first_line), []
    for value in values:
        may_wrap = isinstance(value, dict) and 1 in (len(values), len(value))
        arrays = _wrapped(value) if may_wrap else {}
        longest = max(arrays, key=lambda name: len(arrays[name]), default=None)
        arrays = {k: v for k, v in arrays.items() if k == longest or not _METADATA.search(k)}
        if len(arrays) > 1:
            problem = f"It holds several arrays of records: {listed(list(arrays))}."
            raise lines.error(f"{problem} Save the one to read on its own.")
        value = next(iter(arrays.values()), value)
        records += value if isinstance(value, list) else [value]
    return records


def _wrapped(value: dict[str, Any]) -> dict[str, list[Any]]:
    """An object's arrays of objects, if they are most of what it holds."""
    leaves = flattened(value)
    arrays = {k: v for k, v in leaves.items() if type(v) is list and v and type(v[0]) is dict}
    others = len(leaves) - len(arrays)
    return arrays if others <= max([_FEW_OTHER_KEYS, *map(len, arrays.values())]) else {}


def _parse(text: str, lines: Lines, line: int, only: bool = False) -> list[Any]:
    """The values that follow each other in the text, or its only one."""
    decoder, space, values, end = json.JSONDecoder(), re.compile(r"\s*"), [], 0
    try:
        if only:
            return [json.loads(text)]
        while (gap := space.match(text, end)) and gap.end() < len(text):
            value, end = decoder.raw_decode(text, gap.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise lines.error(
            f"This is not valid JSON: {error.msg} at character {error.colno}."
            + " Each line must hold one whole object." * only,
            line + (0 if only else error.lineno - 1),
        ) from error
    except (RecursionError, ValueError) as error:
        raise lines.error("The JSON is nested too deep, or has too long a number.", line) from error
    return values
