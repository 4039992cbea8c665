"""What a user may say about how a table is read, and about the part that each column plays."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from rulegen.table.labelling.given import Labelling

Data = Any
"""A file, a folder, `-` for stdin or a sequence of those; a pandas or Polars frame; a NumPy
array; or a list of dicts."""

NOT_FOR_THE_LABEL = ("--drop", "--only", "--weight", "--split-by", "--split-time", "--time", "--by")

_NO_LABELLING = Labelling()


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    names: Sequence[str] = ()
    """The column names of a table that has no header."""
    where: Sequence[str] = ()
    """`COL=VALUE` or `COL!=VALUE`. Several `=` on one column accept any of their values."""
    decimal_comma: bool = False
    """Read 1,234 as 1.234 even where the file itself leaves that in doubt."""
    labelling: Labelling = _NO_LABELLING
    """Set by the pipeline, from `--labels` and `CLASS=PATH`."""
    policy_where: Sequence[str] = ()
    """Set by `read_batches`. It picks no rows, but those that it excludes may have any width."""
    needed: Sequence[str] = ()
    """Set by `read_batches`: no other column will be asked for, so none need be looked for."""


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

    def named(self, *options: str) -> list[str]:
        """The columns that these options name, each given as on the command line."""
        values = (getattr(self, option[2:].replace("-", "_")) for option in options)
        return [name for v in values for name in ([v] if isinstance(v, str) else v or ()) if name]


DEFAULT_READING = ReadOptions()
DEFAULT_COLUMNS = ColumnOptions()
