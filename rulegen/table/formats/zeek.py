"""Zeek's tab-separated logs, whose `#` header comes again when the log rotates."""

import re
from collections.abc import Iterator

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.records import Dialect, Records
from rulegen.table.header import Header
from rulegen.table.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb"\s*#(separator |fields\t)")

_DIRECTIVE = re.compile(
    rb"[ \t]*#(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\b.*\n"
)
_IOT23_SEPARATOR = "   "


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    separator, fields, spaced = "\t", list[str](), False
    records = None
    while block := lines.peek():
        first_line = lines.number
        if not (directive := _DIRECTIVE.match(block)):
            block = lines.take(_next_directive(block))
            if records is not None:
                block = (
                    block.replace(_IOT23_SEPARATOR.encode(), separator.encode())
                    if spaced
                    else block
                )
                yield from records.of_block(block, first_line)
            elif block.strip():
                raise lines.error("The log has no #fields line before its rows.", first_line)
            continue
        kind, text = directive[1], lines.take_text(directive.end()).strip()
        cells = text.replace(_IOT23_SEPARATOR, separator).split(separator)[1:]
        if kind == b"separator" and (code := re.search(r"\\x([0-7][0-9a-f])$", text)):
            separator = chr(int(code[1], 16))
        if kind == b"fields":
            fields, spaced = cells, _IOT23_SEPARATOR in text
        if kind in (b"fields", b"types") and fields:
            types = cells[: len(fields)] if kind == b"types" else []
            lists = [i for i, name in enumerate(types) if name.endswith("]")]
            header = Header.of(fields, lines.path, categorical=lists)
            records = Records(lines, Dialect(separator, quote=None), header, wanted)
            yield records.chunk_of([], [])


def _next_directive(block: bytes) -> int:
    """Where the next header line starts. Looking for `#` is far faster than a search by pattern."""
    mark = 0
    while (mark := block.find(b"#", mark + 1)) != -1:
        line = block.rfind(b"\n", 0, mark) + 1
        if _DIRECTIVE.match(block, line):
            return line
        mark = block.find(b"\n", mark)
    return len(block)
