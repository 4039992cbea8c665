"""Weka's ARFF."""

import re
from collections.abc import Iterator

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dialect import Dialect
from rulegen.table.formats.records import Records
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb"(\s*+%.*\n)*+\s*@relation\b", re.IGNORECASE)

_DATA = re.compile(rb"^[ \t]*@data\b.*\n", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:(['"])(?P<quoted>(?:\\.|.)*?)\1|(?P<bare>[^\s{]+))"""
    r"\s*(?P<type>\{|\w+)",
    re.IGNORECASE | re.MULTILINE,
)
_SAMPLE_BYTES = 1 << 16


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    declarations = ""
    while not (data := _DATA.search(lines.peek())):
        if not lines.peek():
            raise lines.error("The ARFF file has no @data line.")
        declarations += lines.take_text()
    attributes = list(_ATTRIBUTE.finditer(declarations + lines.take_text(data.end())))
    if not attributes:
        raise lines.error("The ARFF file has no @attribute line.")
    names = [a["bare"] or re.sub(r"\\(.)", r"\1", a["quoted"]) for a in attributes]
    nominal = [i for i, attribute in enumerate(attributes) if attribute["type"] == "{"]
    header = Header.of(names, lines.path, categorical=nominal)
    return Records(lines, _dialect(lines), header, wanted).to_the_end()


def _dialect(lines: Lines) -> Dialect:
    sample = re.sub(rb"(?m)^\s*%.*", b"", lines.peek()[:_SAMPLE_BYTES]).lstrip()
    if sample.startswith(b"{"):
        raise lines.error("This ARFF is sparse. Convert it with Weka's SparseToNonSparse filter.")
    first_quote = re.search(rb"['\"]", sample)
    return Dialect(
        separator="\t" if b"\t" in sample and b"," not in sample else ",",
        quote=first_quote[0].decode() if first_quote else "'",
        escape="\\",
        comment="%",
    )
