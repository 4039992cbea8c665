"""Excel workbooks: the largest sheet."""

from collections.abc import Iterator

import numpy as np

from rulegen.errors import InputError
from rulegen.model.values import cell_text
from rulegen.progress import log
from rulegen.table.cells.parsing import series_of
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.delimited.layout import SAMPLE_ROWS, count_filled, find_header
from rulegen.table.io.streams import Source
from rulegen.table.options import ReadOptions

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    rows = _largest_sheet(source)
    texts = [[cell_text(cell) for cell in row] for row in rows[:SAMPLE_ROWS]]
    margin = min((_indent(row) for row in texts if count_filled(row)), default=0)
    start = find_header([row[margin:] for row in texts], options.names, source.name)
    not_records = [[""] * len(rows[0]), *rows[: start.first_row]]
    places = [i for i in range(start.first_row, len(rows)) if rows[i] not in not_records]
    keys = wanted(start.header)
    columns = {
        heading.key: series_of([None if (cell := rows[i][at]) == "" else cell for i in places])
        for at, heading in enumerate(start.header, margin)
        if heading.key in keys
    }
    yield Chunk(start.header, columns, np.array(places) + 1, source.name, has_lines=False)


def _indent(row: list[str]) -> int:
    return next(position for position, cell in enumerate(row) if cell.strip())


def _largest_sheet(source: Source) -> list[list[object]]:
    import python_calamine as calamine

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(source.stream)
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
    except calamine.CalamineError as error:
        raise InputError(f"The workbook cannot be read: {error}.", path=source.name) from error
    used = [sheet for sheet in sheets if sheet.height]
    if not used:
        raise InputError("The table is empty.", path=source.name)
    largest = max(used, key=lambda sheet: sheet.height * sheet.width)
    if len(used) > 1:
        log.warning(f"{source.name}: Reading only the largest sheet, {largest.name!r}.")
    return [list(row) for row in largest.to_python(skip_empty_area=False)]
