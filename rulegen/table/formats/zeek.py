"""Zeek's tab-separated logs. Each cell reads as it does in Zeek's JSON."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl

from rulegen.model.values import MISSING_SPELLINGS, number_text
from rulegen.table.chunk import TEXT, Chunk, Wanted
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.formats.delimited.records import Records, blocks, sections
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb"\s*#(separator |fields\t)")

_DIRECTIVE = re.compile(
    rb"(\xef\xbb\xbf)?[ \t]*#(?P<name>(set_)?separator|(empty|unset)_field|path|open|close"
    rb"|fields|types)\b(?P<value>.*?)\r?\n"
)
_ESCAPE = re.compile(rb"\\(\\|x[0-9a-fA-F]{2})")
_CONTROL = re.compile(r"[\x00-\x07\x0b\x0e-\x1f\x7f]")  # which stay escaped in JSON too
_IOT23_SEPARATOR = "   "
"""IoT-23 joined its labels to each line with spaces."""


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    for directives in sections(lines, _DIRECTIVE):
        yield from _Section(directives, lines.path).chunks(lines, wanted)


class _Section:
    """The rows under one header."""

    def __init__(self, directives: dict[str, str], path: str) -> None:
        written = _unescaped(directives.get("separator", "").strip(), controls=True) or "\t"
        self._separator = written if len(written.encode()) == 1 else "\t"
        self._other_separators = {written} - {self._separator}
        if _IOT23_SEPARATOR in directives["fields"]:
            self._other_separators.add(_IOT23_SEPARATOR)
        values = {name: text.removeprefix(written).strip() for name, text in directives.items()}
        self._item_separator = _unescaped(values.get("set_separator", ""), controls=True) or ","
        self._unset = values.get("unset_field", "-")
        own = {self._unset, values.get("empty_field", "")}.difference(MISSING_SPELLINGS)
        within = f"[^{re.escape(self._separator)}\\r\\n]"
        whole_cells = f"(?<!{within})({'|'.join(map(re.escape, own))})(?!{within})"
        self._own_missing = re.compile(whole_cells.encode()) if own else None
        fields, types = (
            self._normalised(values.get(name, "").encode()).decode().split(self._separator)
            for name in ("fields", "types")
        )
        lists = {i: kind for i, kind in enumerate(types[: len(fields)]) if kind.endswith("]")}
        self._header = replace(Header.of(fields, path, lists), zeek_path=values.get("path"))
        self._lists = {self._header.headings[i].key: kind for i, kind in lists.items()}

    def _normalised(self, text: bytes) -> bytes:
        for separator in self._other_separators:
            text = text.replace(separator.encode(), self._separator.encode())
        return self._own_missing.sub(b"-", text) if self._own_missing else text

    def chunks(self, lines: Lines, wanted: Wanted) -> Iterator[Chunk]:
        def lists_as_text(header: Header) -> dict[str, int]:
            return {key: TEXT if key in self._lists else n for key, n in wanted(header).items()}

        records = Records(lines, Dialect(self._separator, None), self._header, lists_as_text)
        for block, first_line in blocks(lines, _DIRECTIVE):
            has_escapes = b"\\" in block
            for chunk in records.of_block(self._normalised(block), first_line):
                keys = chunk.columns.keys() if has_escapes else chunk.columns.keys() & self._lists
                decoded = {key: self._decoded(chunk.columns[key], key) for key in keys}
                yield replace(chunk, columns={**chunk.columns, **decoded})

    def _decoded(self, cells: pl.Series, key: str) -> pl.Series:
        if cells.dtype != pl.String:
            return cells
        kind = self._lists.get(key)
        odd = cells if kind else cells.filter(cells.str.contains("\\", literal=True))
        texts = odd.drop_nulls().unique().to_list()
        new = [self._list(text, kind) if kind else _unescaped(text) for text in texts]
        return cells if new == texts else cells.replace(texts, new)

    def _list(self, text: str, kind: str) -> str:
        if text in MISSING_SPELLINGS:
            return text
        items = text.split(self._item_separator)
        return ",".join("" if item == self._unset else _item(item, kind) for item in items)


def _item(text: str, kind: str) -> str:
    if kind.endswith(("[double]", "[interval]", "[time]")):
        with suppress(ValueError):
            return number_text(float(text))
    if kind.endswith("[bool]"):
        return {"T": "true", "F": "false"}.get(text, text)
    return _unescaped(text)


def _unescaped(text: str, controls: bool = False) -> str:
    if "\\" not in text:
        return text
    raw = _ESCAPE.sub(lambda m: bytes.fromhex(m[1][1:].decode()) or b"\\", text.encode())
    text = raw.decode(errors="backslashreplace")
    return text if controls else _CONTROL.sub(lambda m: f"\\x{ord(m[0]):02x}", text)
