"""A frame as an ARFF file, for Weka and for timing rulegen's reader."""

from pathlib import Path

import polars as pl


def write_arff(frame: pl.DataFrame, path: Path, declared: pl.DataFrame | None = None) -> None:
    """The header names the categories of `declared`, or else the frame's own."""
    lines = ["@relation flows"]
    for column in frame if declared is None else declared:
        is_text = column.dtype == pl.String
        kind = f"{{{','.join(column.drop_nulls().unique().sort())}}}" if is_text else "numeric"
        lines.append(f"@attribute {column.name.replace(' ', '_')} {kind}")
    rows = frame.write_csv(include_header=False, null_value="?")
    path.write_text("\n".join([*lines, "@data", rows]))
