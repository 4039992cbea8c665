"""Where the rows that `apply` and `alerts` make go: into a frame, a file or a stream."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rulegen import store
from rulegen.pipeline.command import FilePath, FilePaths, as_texts
from rulegen.pipeline.policy import ModelSource
from rulegen.pipeline.spark.reading import local
from rulegen.progress import step
from rulegen.table import Data
from rulegen.table.io.sources import list_files
from rulegen.table.io.writing import write_csv, writer_for

Output = FilePath | BinaryIO | None


def check_output(output: Output, model: ModelSource, data: Data, overrides: FilePaths) -> None:
    if isinstance(output, str | PathLike):
        files = [file.path for file in list_files(local(data)) or ()]
        store.check_not_an_input(Path(output), [model, *as_texts(overrides), *files])
        store.check_holds_no_policy(Path(output))


def deliver(frames: Iterable[pl.DataFrame], output: Output) -> pl.DataFrame | None:
    """A file has the format that its extension names, and appears only once it is whole."""
    if output is None:
        return pl.concat(frames).with_columns(pl.selectors.enum().cast(pl.String))
    if isinstance(output, str | PathLike):
        with store.replacing(Path(output)) as staged, staged.open("wb") as file:
            writer_for(Path(output))(_showing_progress(frames), file)
    else:
        write_csv(frames, output)
    return None


def _showing_progress(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    rows = 0
    for frame in frames:
        rows += len(frame)
        step(f"Writing: {rows:,} rows")
        yield frame
