"""The formats, each told from its content, since extensions lie."""

import re
from collections.abc import Callable, Iterator

from rulegen.errors import InputError
from rulegen.table import limits
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats import arff, delimited, excel, json_lines, key_value, parquet, w3c, zeek
from rulegen.table.io.lines import Lines
from rulegen.table.io.streams import Source
from rulegen.table.options import ReadOptions

TextReader = Callable[[Lines, ReadOptions, Wanted], Iterator[Chunk]]

BINARY_FORMATS = ((parquet.MAGIC, parquet.read), (excel.MAGIC, excel.read))
TEXT_FORMATS: tuple[tuple[Callable[[bytes], object], TextReader], ...] = (
    (zeek.SIGNATURE.match, zeek.read),
    (w3c.SIGNATURE.match, w3c.read),
    (arff.SIGNATURE.match, arff.read),
    (json_lines.SIGNATURE.match, json_lines.read),
    (key_value.is_key_value, key_value.read),
)

_PACKET_CAPTURES = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1", b"\n\r\r\n")


def read_source(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    if source.starts_with(_PACKET_CAPTURES):
        problem = "This is a packet capture. Turn it into flows first, with `zeek -r`, say."
        raise InputError(problem, path=source.name)
    for magic, read_bytes in BINARY_FORMATS:
        if source.starts_with(magic):
            return read_bytes(source, options, wanted)
    # A program writes a JSON document, however large, on one line.
    is_document = json_lines.DOCUMENT.match(source.stream.peek())
    lines = Lines(source, options.encoding, limits.UNPACKED_BYTES if is_document else None)
    while blank := re.match(rb"\s*\n", lines.peek()):
        lines.take(blank.end())
    # From a pipe, comments may be all that has come so far.
    while re.fullmatch(rb"(\s*+[#%].*\n)++\s*", lines.peek()) and lines.read_more():
        pass
    return text_reader(lines.peek())(lines, options, wanted)


def text_reader(head: bytes) -> TextReader:
    return next((read for matches, read in TEXT_FORMATS if matches(head)), delimited.read)
