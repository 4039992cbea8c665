"""What a user may say about how a table is read, and about the part that each column plays."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

Data = Any
"""A file, a folder, `-` for stdin or a sequence of those; a pandas or Polars frame; a NumPy
array; or a list of dicts."""


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    names: Sequence[str] = ()
    """The column names of a table that has no header."""
    where: Sequence[str] = ()
    """`COL=VALUE` or `COL!=VALUE`. Several `=` on one column accept any of their values."""
    decimal_comma: bool = False
    """Read 1,234 as 1.234 even where the file itself leaves that in doubt."""


@dataclass(frozen=True)
class ColumnOptions:
    label: str | None = None
    benign: Sequence[str] = ()
    binary: bool = False
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weight: str | None = None
    split_by: str | None = None
    split_time: str | None = None
    only: Sequence[str] = ()
    labels: Sequence[str | PathLike[str]] = ()
    time: str | None = None
    by: Sequence[str] = ()


DEFAULT_READING = ReadOptions()
DEFAULT_COLUMNS = ColumnOptions()
