"""Writing a table a batch at a time, as CSV, JSON lines or Parquet."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rulegen.model.values import DECIMAL_PATTERN

Writer = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

_UTC = "%Y-%m-%dT%H:%M:%S%.fZ"
_FORMULA = r"^[\t\r]|^\s*(=|[+@-](?s:.))"


def as_spreadsheet_text(cells: pl.Series) -> pl.Series:
    """A leading `'` on each cell that a spreadsheet would run as a formula."""
    runs = cells.str.contains(_FORMULA)
    if not runs.any():
        return cells
    runs &= ~cells.str.contains(f"(?i)^ *{DECIMAL_PATTERN} *$")
    return ("'" + cells).zip_with(runs, cells).alias(cells.name)


def write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Each frame is flushed as it comes, for whoever reads the other end of a pipe."""
    for position, frame in enumerate(frames):
        names = as_spreadsheet_text(pl.Series(frame.columns))
        safe = pl.DataFrame(dict(zip(names, map(_safe_column, frame), strict=True)))
        file.write(safe.write_csv(include_header=position == 0, datetime_format=_UTC).encode())
        file.flush()


def _safe_column(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return column
    if not isinstance(column.dtype, pl.Enum):
        return as_spreadsheet_text(column)
    texts = column.dtype.categories
    safe = as_spreadsheet_text(texts)
    return column if safe is texts else safe.gather(column.to_physical())


def write_json_lines(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for frame in frames:
        file.write(frame.write_ndjson().encode())
        file.flush()


def write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Polars cannot append to Parquet, so the frames wait on disk and not in memory."""
    with tempfile.TemporaryDirectory(prefix="rulegen-") as folder:
        parts = []
        for position, frame in enumerate(frames):
            parts.append(Path(folder, f"{position}.arrow"))
            frame.cast({pl.selectors.enum(): pl.String}).write_ipc(parts[-1], compression="lz4")
        pl.scan_ipc(parts, glob=False).sink_parquet(file)


WRITERS: dict[str, Writer] = {
    ".parquet": write_parquet,
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
    ".json": write_json_lines,
}


def writer_for(path: Path) -> Writer:
    return WRITERS.get(path.suffix.lower(), write_csv)
