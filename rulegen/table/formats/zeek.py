"""Zeek's tab-separated logs, whose `#` header comes again when the log rotates."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rulegen.model.values import MISSING_SPELLINGS
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dialect import Dialect
from rulegen.table.formats.records import Records
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb"\s*#(separator |fields\t)")

_DIRECTIVE = re.compile(
    rb"(\xef\xbb\xbf)?[ \t]*#"
    rb"(?P<name>(set_)?separator|(empty|unset)_field|path|open|close|fields|types)\b.*\n"
)
_IOT23_SEPARATOR = b"   "
"""IoT-23 joined its labels to each line with spaces."""


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    directives: dict[str, str] = {}
    while lines.peek():
        while directive := _DIRECTIVE.match(lines.peek()):
            directives[directive["name"].decode()] = lines.take_text(directive.end()).strip()
        if lines.peek():
            yield from _rows(lines, directives, wanted)


def _rows(lines: Lines, directives: dict[str, str], wanted: Wanted) -> Iterator[Chunk]:
    """Up to the next header."""
    if "fields" not in directives:
        raise lines.error("The log has no #fields line before its rows.", lines.number)
    code = re.search(r"\\x([0-7][0-9a-f])$", directives.get("separator", ""))
    separator = chr(int(code[1], 16)) if code else "\t"
    is_spaced = _IOT23_SEPARATOR in directives["fields"].encode()

    own_missing = _own_missing_cells(directives, separator)

    def mended(text: bytes) -> bytes:
        text = text.replace(_IOT23_SEPARATOR, separator.encode()) if is_spaced else text
        return own_missing.sub(b"-", text) if own_missing else text

    fields, types = (
        mended(directives.get(name, "").encode()).decode().split(separator)[1:]
        for name in ("fields", "types")
    )
    lists = [i for i, name in enumerate(types[: len(fields)]) if name.endswith("]")]
    header = Header.of(fields, lines.path, categorical=lists)
    header = replace(header, zeek_path=directives.get("path", "").partition(separator)[2] or None)
    records = Records(lines, Dialect(separator, quote=None), header, wanted)
    while size := _before_directive(lines.peek()):
        first_line = lines.number
        yield from records.of_block(mended(lines.take(size)), first_line)


def _own_missing_cells(directives: dict[str, str], separator: str) -> re.Pattern[bytes] | None:
    """Whole cells that spell an unset or empty field, if the site has changed Zeek's spellings."""
    spellings = {
        directives.get(name, "").partition(separator)[2] for name in ("unset_field", "empty_field")
    }.difference(MISSING_SPELLINGS)
    if not spellings:
        return None
    within = f"[^{re.escape(separator)}\\r\\n]"
    return re.compile(f"(?<!{within})({'|'.join(map(re.escape, spellings))})(?!{within})".encode())


def _before_directive(block: bytes) -> int:
    """The bytes before the next header line. Finding each `#` is far faster than a pattern."""
    line_end = 0
    while (mark := block.find(b"#", line_end)) != -1:
        line_start = block.rfind(b"\n", 0, mark) + 1
        if _DIRECTIVE.match(block, line_start):
            return line_start
        line_end = block.find(b"\n", mark)
    return len(block)
