"""Weka's ARFF."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.formats.delimited.layout import Row
from rulegen.table.formats.delimited.records import Records
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

SIGNATURE = re.compile(rb"(\s*+%.*\n)*+\s*@relation\b", re.IGNORECASE)

_DATA = re.compile(rb"^[ \t]*@data\b.*\n", re.IGNORECASE | re.MULTILINE)
_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)")
_TOKEN = re.compile(rf"{_QUOTED}|%.*|\{{[^}}]*\}}|,|[^\s,%{{]+|\S")
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_UNKNOWN_TO_CSV = (b"%", b"\\", b'"', b"{", b", '")
_WEIGHT = "{weight}"


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    names, categorical = _attributes(lines)
    header = Header.of(names, lines.path, categorical)
    records = Records(lines, Dialect(",", "'"), header, wanted)
    while lines.peek():
        first_line, block = lines.number, lines.take()
        is_csv = not header.weights and not any(mark in block for mark in _UNKNOWN_TO_CSV)
        if is_csv and (chunk := records.of_regular_block(block, first_line)):
            yield chunk
            continue
        texts = enumerate(lines.decode(block, first_line).split("\n"), first_line)
        rows = [(line, *_row(text, len(names), lines, line)) for line, text in texts]
        if not header.weights and any(weight for _, _, weight in rows):
            header = replace(Header.of([*names, _WEIGHT], lines.path, categorical), weights=_WEIGHT)
            records = Records(lines, Dialect(",", "'"), header, wanted)
        yield from records.of_rows(
            (line, [*cells, weight or "1"] if header.weights else cells)
            for line, cells, weight in rows
            if cells
        )


def _attributes(lines: Lines) -> tuple[list[str], list[int]]:
    """The names, and the positions of those that hold categories."""
    declarations = ""
    while not (data := _DATA.search(lines.peek())):
        if not lines.peek():
            raise lines.error("The ARFF file has no @data line.")
        declarations += lines.take_text()
    attributes = _ATTRIBUTE.findall(declarations + lines.take_text(data.end()))
    kinds = [kind.lower() for _, kind in attributes]
    if not attributes:
        raise lines.error("The ARFF file has no @attribute line.")
    if "relational" in kinds:
        raise lines.error("This ARFF has a relational attribute. Flatten it in Weka first.")
    categorical = [position for position, kind in enumerate(kinds) if kind in ("{", "string")]
    return [_unquoted(name) for name, _ in attributes], categorical


def _row(text: str, width: int, lines: Lines, line: int) -> tuple[Row, str]:
    """The cells, and the weight in braces after them, if there is one."""
    tokens = [token for token in _TOKEN.findall(text) if token[0] != "%"]
    if tokens and tokens[0][0] == "{":
        problem = "This ARFF is sparse. Convert it with Weka's SparseToNonSparse filter."
        raise lines.error(problem, line)
    if any(token[0] in "'\"" and not re.fullmatch(_QUOTED, token) for token in tokens):
        raise lines.error("A quote opens here and does not close on this line.", line)
    weight = tokens.pop()[1:-1].strip() if tokens and tokens[-1][0] == "{" else ""
    cells = [_unquoted(token) for token in tokens if token != ","]
    if len(cells) != width and "," in tokens:
        # Weka parts cells at spaces too; other programs write bare words and empty cells.
        parted: list[list[str]] = [[]]
        for token in tokens:
            parted.append([]) if token == "," else parted[-1].append(_unquoted(token))
        cells = list(map(" ".join, parted))
    return (cells if any(cells[width:]) else cells[:width]), weight


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)", lambda m: _escaped(m[1]), token[1:-1])


def _escaped(code: str) -> str:
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPES.get(code, code)
