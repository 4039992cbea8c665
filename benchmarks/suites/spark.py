"""Training on Spark beside MLlib's DecisionTreeClassifier, in one local session."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from statistics import median
from typing import Any

import click
import polars as pl

import rulegen
from benchmarks.generated import Shape
from benchmarks.markdown import Row, at_least, duration, print_table
from benchmarks.measure import call, race
from benchmarks.tables import LABEL, Pair, pair
from rulegen.cluster import connected
from rulegen.cluster.passes import traffic

TABLES = {
    "unsw": lambda: pair("unsw"),
    "kdd": lambda: pair("kdd"),
    "generated": Shape(rows=2_000_000).pair,
}
_MASTER = "local[*]"
_MLLIB_BINS = 32  # its default; it needs more where a column has more categories


@click.command()
@click.option(
    "--table", "tables", type=click.Choice(tuple(TABLES)), multiple=True, default=(*TABLES,)
)
@click.option("--depth", "depths", type=click.IntRange(1, 30), multiple=True, default=(10, 20))
@click.option("--rounds", default=2, show_default=True)
def spark(tables: Sequence[str], depths: Sequence[int], rounds: int) -> None:
    """From CSV files to an unpruned tree and its test accuracy, beside Spark MLlib."""
    with connected(_MASTER) as cluster:
        assert cluster is not None
        rows = (
            [table, depth, *_raced(cluster.session, TABLES[table](), depth, rounds)]
            for table in tables
            for depth in depths
        )
        header = ["table", "depth", "rulegen", "MLlib", "speed", "accuracy", "MLlib's accuracy"]
        header += [
            "rulegen on one machine",
            "passes",
            "median kB back",
            "most kB back",
            "most kB out",
        ]
        print_table(header, rows, "On Spark, by the wall clock, in a session that is running")


def _raced(session: Any, files: Pair, depth: int, rounds: int) -> Row:
    works = {
        "rulegen": call(_rulegen, files, depth, _MASTER),
        "MLlib": call(_mllib, session, files, depth),
        "one machine": call(_rulegen, files, depth, None),
    }
    with _passes_logged() as log:
        ours, theirs, here = race(works, rounds).values()
    if not (ours and theirs and here):
        return [duration(ours), duration(theirs)]
    _, out, back = zip(*(record.args for record in log[: len(log) // rounds]), strict=True)
    return [
        *(duration(ours), duration(theirs), at_least(2, theirs.seconds / ours.seconds)),
        *(f"{cost.result:.3%}" for cost in (ours, theirs, here)),
        len(back),
        *(f"{size / 1e3:,.0f}" for size in (median(back), max(back), max(out))),
    ]


@contextmanager
def _passes_logged() -> Iterator[list[Any]]:
    handler, level = BufferingHandler(capacity=10**6), traffic.level
    traffic.addHandler(handler)
    traffic.setLevel(logging.DEBUG)
    yield handler.buffer
    traffic.setLevel(level)
    traffic.removeHandler(handler)


def _rulegen(files: Pair, depth: int, master: str | None) -> float:
    """This includes the rules and their proof, which MLlib does not make."""
    result = rulegen.train(
        files.train, test=files.test, prune="none", max_depth=depth, spark=master
    )
    return result.review.scores.accuracy.share


def _mllib(session: Any, files: Pair, depth: int) -> float:
    """It is told the columns' types, and reads the training file once, into its cache."""
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler

    types = pl.scan_csv(files.test).collect_schema()
    texts = [name for name, kind in types.items() if kind == pl.String or name == LABEL]
    schema = ", ".join(f"`{name}` {'string' if name in texts else 'double'}" for name in types)
    training, test = (
        session.read.csv(str(path), schema, header=True) for path in (files.train, files.test)
    )
    indexed = {name: f"{name} index" for name in texts}
    indexer = StringIndexer(inputCols=texts, outputCols=[*indexed.values()], handleInvalid="keep")
    indexer = indexer.fit(training.cache())
    features = [indexed.get(name, name) for name in types if name != LABEL]
    assembler = VectorAssembler(inputCols=features, outputCol="features")
    bins = max(_MLLIB_BINS, *(len(values) + 1 for values in indexer.labelsArray))
    learner = DecisionTreeClassifier(labelCol=indexed[LABEL], maxDepth=depth, maxBins=bins)
    model = learner.fit(assembler.transform(indexer.transform(training)))
    scored = model.transform(assembler.transform(indexer.transform(test)))
    accuracy = scored.selectExpr(f"avg(double(prediction = `{indexed[LABEL]}`))").first()[0]
    training.unpersist()
    return accuracy
