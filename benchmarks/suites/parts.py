"""The parts that no peer is named for: each reader, pruner and export, `evaluate`, the report."""

import gzip
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click
import polars as pl

from benchmarks.arff import write_arff
from benchmarks.markdown import Row, at_most, duration, print_table
from benchmarks.measure import call, race
from benchmarks.subjects import (
    MAIN_TABLES,
    rounds_option,
    scratch,
    table_option,
    table_rows,
    trained,
)
from benchmarks.tables import Pair
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.options import PRUNING_METHODS
from rulegen.pipeline.evaluate import evaluate
from rulegen.render import TARGETS, render
from rulegen.render.report import render_report
from rulegen.rules import estimate_size
from rulegen.table import read_batches, read_training

_FORMAT_ROWS = 30_000


def _write_zip(frame: pl.DataFrame, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("flows.csv", frame.write_csv())


def _write_zeek(frame: pl.DataFrame, path: Path) -> None:
    types = ("double" if column.dtype.is_numeric() else "string" for column in frame)
    header = [
        "#separator \\x09",
        "\t".join(["#fields", *frame.columns]),
        "\t".join(["#types", *types]),
    ]
    rows = frame.write_csv(separator="\t", include_header=False, null_value="-")
    path.write_text("\n".join([*header, rows]))


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "CSV": pl.DataFrame.write_csv,
    "CSV, all quoted": lambda frame, path: frame.write_csv(path, quote_style="always"),
    "CSV, gzip": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 6)),
    "CSV, zstd": lambda frame, path: frame.write_csv(
        path, compression="zstd", check_extension=False
    ),
    "CSV, zip": _write_zip,
    "Parquet": pl.DataFrame.write_parquet,
    "JSON lines": pl.DataFrame.write_ndjson,
    "Zeek": _write_zeek,
    "ARFF": write_arff,
    "xlsx": pl.DataFrame.write_excel,
}


@click.command()
@table_option(*MAIN_TABLES)
@rounds_option(3)
def parts(tables: Sequence[str], rounds: int) -> None:
    """A clean CSV beside Polars; then, on the first table, each reader, pruner and export."""
    print_table(
        ["table", "reading", "rulegen", "Polars", "time over Polars's"],
        table_rows(tables, lambda files: _clean_csv(files, rounds)),
        "Reading a clean CSV",
    )
    for title, header, rows in (
        ("Readers, for training", ["format", "time", "rows a second"], _readers),
        ("Growing and pruning", ["method", "time", "leaves"], _pruners),
        ("Exports and reports", ["work", "time"], _outputs),
    ):
        measured = table_rows(tables[:1], lambda files, rows=rows: rows(files, rounds))
        print_table(["table", *header], measured, title)


def _clean_csv(files: Pair, rounds: int) -> Iterator[Row]:
    schema = read_training(files.train).dataset.schema
    types = pl.read_csv(files.train, infer_schema_length=None).schema
    works = {
        "Polars": call(pl.read_csv, files.train, schema=types),
        "every column, typed, as `apply` reads": call(
            lambda: list(read_batches(files.train, schema, schema.features))
        ),
        "for training: also ranked, hashed and checked for leaks": call(read_training, files.train),
    }
    costs = race(works, rounds)
    polars = costs.pop("Polars")
    for name, ours in costs.items():
        yield [name, duration(ours), duration(polars), at_most(2, ours.seconds / polars.seconds)]


def _readers(files: Pair, rounds: int) -> Iterator[Row]:
    frame = pl.read_csv(files.train, infer_schema_length=None).head(_FORMAT_ROWS)
    with scratch() as folder:
        works = {"Polars frame": call(read_training, frame)}
        works["pandas frame"] = call(read_training, frame.to_pandas())
        for position, (name, write) in enumerate(_WRITERS.items()):
            path = folder / f"{position}.data"
            write(frame, path)
            works[name] = call(read_training, path)
        for name, cost in race(works, rounds).items():
            yield [name, duration(cost), f"{len(frame) / cost.seconds:,.0f}"]


def _pruners(files: Pair, rounds: int) -> Iterator[Row]:
    dataset = read_training(files.train).dataset
    options = {f"--prune {method}": LearnOptions(prune=method) for method in PRUNING_METHODS}
    options |= {f"--algorithm {name}": LearnOptions(algorithm=name) for name in ("c45", "id3")}
    options["--max-fpr 0.01"] = LearnOptions(max_fpr=0.01)
    works = {
        name: call(learn, Inputs.of(dataset, size_of=estimate_size), each)
        for name, each in options.items()
    }
    for name, cost in race(works, rounds).items():
        yield [f"`{name}`", duration(cost), cost.result.tree.leaf_count if cost else ""]


def _outputs(files: Pair, rounds: int) -> Iterator[Row]:
    result = trained(files)
    works = {
        f"`--format {name}`": call(render, result.rules if target.from_rules else result.tree, name)
        for name, target in TARGETS.items()
    }
    works["`report.html`"] = call(render_report, result.review)
    works["`evaluate` on the test file"] = call(evaluate, result.rules, files.test)
    yield from ([name, duration(cost)] for name, cost in race(works, rounds).items())
