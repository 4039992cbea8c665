"""W3C extended logs, whose names follow `#Fields:`: IIS, Windows Firewall, proxies, CloudFront."""

import re
from collections.abc import Iterator

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.formats.delimited.records import Records, blocks, sections
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb"(\s*+#(?! ?fields:).*\n)*+\s*# ?fields:", re.IGNORECASE)

_DIRECTIVE = re.compile(
    rb"(\xef\xbb\xbf)?[ \0]*(# ?|(?=\r?\n))(?P<name>[\w -]*):?(?P<value>.*)\n"  # or a blank line
)


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    for directives in sections(lines, _DIRECTIVE):
        fields = directives["fields"].replace("\u00a0", " ").strip(" \t\r\0")
        separator = next((s for s in "\t,;" if s in fields), " ")
        names = next(Dialect(separator).rows([fields], fields))
        first_row = lines.peek()[: lines.peek().index(b"\n")]
        if first_row.count(b"\t") + 1 == len(names):  # CloudFront's names have spaces between them
            separator = "\t"
        # IIS never quotes a cell, so a quote in its log is part of a request.
        quote = None if "Internet Information" in directives.get("software", "") else '"'
        records = Records(lines, Dialect(separator, quote), Header.of(names, lines.path), wanted)
        for block, first_line in blocks(lines, _DIRECTIVE):
            # Windows fills the room that it has set aside for a log with zeros.
            yield from records.of_block(block.replace(b"\0", b""), first_line)
