"""The formats, each told from its content, since extensions lie."""

import re
from collections.abc import Iterator

from rulegen.errors import InputError
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats import arff, delimited, excel, json_lines, parquet, zeek
from rulegen.table.io.lines import Lines
from rulegen.table.io.streams import Source
from rulegen.table.options import ReadOptions

BINARY_FORMATS = ((parquet.MAGIC, parquet.read), (excel.MAGIC, excel.read))
TEXT_FORMATS = (
    (zeek.SIGNATURE, zeek.read),
    (arff.SIGNATURE, arff.read),
    (json_lines.SIGNATURE, json_lines.read),
    (re.compile(b""), delimited.read),
)

_PACKET_CAPTURES = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1", b"\n\r\r\n")


def read_source(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    if source.starts_with(_PACKET_CAPTURES):
        problem = "This is a packet capture. Turn it into flows first, with `zeek -r`, say."
        raise InputError(problem, path=source.name)
    for magic, read_bytes in BINARY_FORMATS:
        if source.starts_with(magic):
            return read_bytes(source, options, wanted)
    lines = Lines(source, options.encoding)
    while blank := re.match(rb"\s*\n", lines.peek()):
        lines.take(blank.end())
    read_text = next(read for signature, read in TEXT_FORMATS if signature.match(lines.peek()))
    return read_text(lines, options, wanted)
