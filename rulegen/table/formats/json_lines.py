"""A JSON object a line, or one array of them. Nested keys become dotted names."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rulegen.errors import InputError
from rulegen.table import limits
from rulegen.table.cells import series_of
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.header import Header, merge_headers
from rulegen.table.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb'\s*(\[\s*(\{|\]|$)|\{\s*("|\}|$))')

_RECORDS_PER_CHUNK = 20_000


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    table = KeyedTable(wanted, lines.path)
    if re.match(rb"\s*\[", lines.peek()):
        yield from table.chunks_of(_array(lines))
    while lines.peek():
        first_line = lines.number
        numbered = enumerate(lines.take_text().replace("\ufeff{", "{").split("\n"), first_line)
        present = [(line, text) for line, text in numbered if text.strip()]
        for start in range(0, len(present), _RECORDS_PER_CHUNK):
            some = present[start : start + _RECORDS_PER_CHUNK]
            records = [_parse(text, lines, line) for line, text in some]
            yield table.chunk(records, [line for line, _ in some])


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


class KeyedTable:
    """Turns records, each with its own keys, into chunks. Its header grows as keys turn up."""

    def __init__(self, wanted: Wanted, path: str | None = None) -> None:
        self._wanted, self._path = wanted, path
        self._shapes: dict[tuple[Any, ...], Header] = {}
        self._spellings: dict[str, list[Any]] = {}
        self._header = Header((), sparse=True)

    def chunks_of(self, records: Sequence[Any]) -> Iterator[Chunk]:
        for start in range(0, len(records), _RECORDS_PER_CHUNK):
            some = records[start : start + _RECORDS_PER_CHUNK]
            yield self.chunk(some, range(start + 1, start + len(some) + 1), has_lines=False)

    def chunk(self, records: Sequence[Any], places: Sequence[int], has_lines: bool = True) -> Chunk:
        for record, place in zip(records, places, strict=True):
            if not isinstance(record, dict | Mapping):
                problem = f"{'Line' if has_lines else 'Item'} {place} is not an object with keys."
                raise InputError(problem, path=self._path)
        flat = [_flatten(record) for record in records]
        self._learn_keys(flat)
        values = {key: self._values(flat, key) for key in self._wanted(self._header)}
        texts = frozenset(key for key, cells in values.items() if _holds_categories(key, cells))
        header = replace(self._header, categorical=texts) if texts else self._header
        columns = {key: series_of(cells) for key, cells in values.items()}
        return Chunk(header, columns, np.array(places), self._path, has_lines)

    def _learn_keys(self, records: list[Mapping[Any, Any]]) -> None:
        new = [shape for shape in dict.fromkeys(map(tuple, records)) if shape not in self._shapes]
        for shape in new:
            self._shapes[shape] = header = Header.of(list(map(str, shape)), self._path)
            for heading, spelling in zip(header, shape, strict=True):
                if spelling not in (known := self._spellings.setdefault(heading.key, [])):
                    known.append(spelling)
        if new:
            self._header = replace(merge_headers(self._shapes.values()), sparse=True)

    def _values(self, records: list[Mapping[Any, Any]], key: str) -> list[Any]:
        first, *others = self._spellings[key]
        values = [record.get(first) for record in records]
        for spelling in others:
            values = [r.get(spelling, value) for r, value in zip(records, values, strict=True)]
        return values


def _holds_categories(key: str, cells: list[Any]) -> bool:
    """Lists do, and so do TCP flags in quotes, which Suricata writes as bare hex: `02`, `1b`."""
    kinds = set(map(type, cells))
    return list in kinds or (str in kinds and "tcp_flags" in key)


def _flatten(record: Mapping[Any, Any]) -> Mapping[Any, Any]:
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if type(value) is dict:
            flat.update({f"{key}.{inner}": leaf for inner, leaf in _flatten(value).items()})
        else:
            flat[key] = value
    return flat
