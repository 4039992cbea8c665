"""The parts that no peer is named for: each reader, pruner and export, `evaluate`, the report."""

import gzip
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click
import polars as pl

import rulegen
from benchmarks.arff import write_arff
from benchmarks.markdown import Row, at_most, duration, print_table, rows_for
from benchmarks.measure import AbsentError, call, command_line, python, race
from benchmarks.subjects import (
    MAIN_TABLES,
    rounds_option,
    scratch,
    table_option,
    table_rows,
    trained,
)
from benchmarks.tables import LABEL, PUBLIC_DATA, Pair
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.options import PRUNING_METHODS
from rulegen.pipeline.evaluate import evaluate
from rulegen.pipeline.export import export
from rulegen.render import TARGETS
from rulegen.render.report import render_report
from rulegen.rules import estimate_size
from rulegen.table import read_batches, read_training

_FORMAT_ROWS = 30_000
_JSON_BYTES = 300_000_000
_JSON_LOGS = {
    "Zeek": ("zeek/conn.json.log", "conn_state"),
    "Suricata": ("suricata/eve.json", "app_proto"),
}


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


def _write_w3c(frame: pl.DataFrame, path: Path) -> None:
    rows = frame.write_csv(separator=" ", include_header=False, null_value="-")
    path.write_text(
        f"#Fields: {' '.join(name.replace(' ', '_') for name in frame.columns)}\n{rows}"
    )


def _write_pairs(frame: pl.DataFrame, path: Path) -> None:
    pairs = (pl.lit(f"{c.name.replace(' ', '_')}=") + c.cast(pl.String) for c in frame)
    lines = pl.select(pl.concat_str(pairs, separator=" ", ignore_nulls=True)).to_series()
    path.write_text("\n".join(lines))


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
    "wrapped JSON": lambda frame, path: path.write_text(f'{{"records": {frame.write_json()}}}'),
    "key=value": _write_pairs,
    "W3C": _write_w3c,
    "Parquet, partitioned": lambda frame, path: frame.write_parquet(path, partition_by=LABEL),
    "Zeek": _write_zeek,
    "ARFF": write_arff,
    "xlsx": pl.DataFrame.write_excel,
}


@click.command()
@table_option(*MAIN_TABLES)
@rounds_option(3)
def parts(tables: Sequence[str], rounds: int) -> None:
    """CSV and JSON lines beside Polars; on the first table, each reader, pruner and export."""
    print_table(
        ["table", "reading", "rulegen", "Polars", "time over Polars's"],
        table_rows(tables, lambda files: _clean_csv(files, rounds)),
        "Reading a clean CSV",
    )
    print_table(
        ["log", "work", "rulegen", "Polars", "time over Polars's"],
        rows_for(_JSON_LOGS, lambda log: _json_lines(*log, rounds)),
        f"JSON lines, repeated to {_JSON_BYTES // 10**6} MB",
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


def _json_lines(name: str, label: str, rounds: int) -> Iterator[Row]:
    """The logs have no labels, so one of their columns stands in. Each work is a process."""
    if not (log := PUBLIC_DATA / name).exists():
        raise AbsentError(f"{log} is absent: set RULEGEN_DATA to the public data.")
    with scratch() as folder:
        large, policy = folder / "log.json", folder / "policy"
        large.write_bytes(log.read_bytes() * (_JSON_BYTES // log.stat().st_size))
        rulegen.train(log, label=label, output=policy)
        for_training = (
            "import sys; from rulegen.table import ColumnOptions, read_training; "
            "read_training(sys.argv[1], columns=ColumnOptions(sys.argv[2]))"
        )
        works = {
            "Polars": python("-c", "import sys, polars; polars.read_ndjson(sys.argv[1])", large),
            "`rulegen apply`": command_line("apply", policy, large, "-o", folder / "verdicts.csv"),
            "reading for `train`": python("-c", for_training, large, label),
        }
        costs = race(works, rounds)
    polars = costs.pop("Polars")
    for (work, ours), most in zip(costs.items(), (1.5, 3), strict=True):
        yield [work, duration(ours), duration(polars), at_most(most, ours.seconds / polars.seconds)]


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
        f"`--format {name}`": call(
            export, result.rules if target.from_rules or not target.from_tree else result.tree, name
        )
        for name, target in TARGETS.items()
    }
    works["`report.html`"] = call(render_report, result.review)
    works["`evaluate` on the test file"] = call(evaluate, result.rules, files.test)
    yield from ([name, duration(cost)] for name, cost in race(works, rounds).items())
