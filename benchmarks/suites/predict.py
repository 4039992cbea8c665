"""Giving verdicts: on a frame, from file to file, and one record at a time."""

import csv
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import click

from benchmarks.markdown import Row, at_least, at_most, duration, megabytes, print_table
from benchmarks.measure import Cost, call, command_line, python, race
from benchmarks.peers.sklearn_tree import EqualTree, read
from benchmarks.subjects import MAIN_TABLES, scratch, table_option, table_rows, trained
from benchmarks.tables import LABEL, Pair
from rulegen import RuleTreeClassifier
from rulegen.render import render

_RECORDS = 5_000


@click.command()
@table_option(*MAIN_TABLES)
def predict(tables: Sequence[str]) -> None:
    """`predict`, `apply` and `rules.py`, beside a scikit-learn tree of equal accuracy."""
    print_table(
        ["table", "rulegen's accuracy", "conditions", "scikit-learn's accuracy", "leaves"],
        table_rows(tables, _models),
        "The models that give verdicts",
    )
    print_table(
        ["table", "input", "rulegen", "scikit-learn", "speed"],
        table_rows(tables, _on_frame),
        "`predict` on a pandas frame",
    )
    header = ["table", "rulegen", "peak memory", "pandas and scikit-learn", "speed"]
    print_table(
        [*header, "Polars reading", "time over that"],
        table_rows(tables, _file_to_file),
        "`rulegen apply`, file to file",
    )
    print_table(
        ["table", "the dict holds", "rules.py", "m2cgen", "speed"],
        table_rows(tables, _per_record),
        "`rules.py`, for each record",
    )


def _accuracy(files: Pair) -> float:
    return trained(files).summary["held_out"]["accuracy"]


@cache
def _peer(files: Pair) -> EqualTree:
    return EqualTree(read(files.train), read(files.test), _accuracy(files))


def _models(files: Pair) -> Iterator[Row]:
    rules, peer = trained(files).rules, _peer(files)
    yield [f"{_accuracy(files):.2%}", rules.size, f"{peer.accuracy:.2%}", peer.tree.get_n_leaves()]


def _on_frame(files: Pair) -> Iterator[Row]:
    frame, peer = read(files.train), _peer(files)
    labels, numbers = frame.pop(LABEL), peer.encoding(frame)
    twin = RuleTreeClassifier(criterion="entropy", max_leaf_nodes=peer.tree.max_leaf_nodes)
    twin.fit(numbers, labels)
    works = {
        "rulegen": call(trained(files).rules.predict, frame),
        "the same frame": call(peer.predict, frame),
        "its numbers": call(peer.tree.predict, numbers),
        "the estimator": call(twin.predict, numbers),
    }
    policy, on_frame, on_numbers, estimator = race(works, rounds=15).values()
    for given, ours, theirs in (
        ("the policy and scikit-learn both get the file's frame", policy, on_frame),
        ("only scikit-learn gets it encoded as float32", policy, on_numbers),
        ("`RuleTreeClassifier` and scikit-learn both get it encoded", estimator, on_numbers),
    ):
        yield [given, duration(ours), duration(theirs), at_least(2, theirs.seconds / ours.seconds)]


def _file_to_file(files: Pair) -> Iterator[Row]:
    with scratch() as folder:
        pickled, output = folder / "tree.pickle", folder / "verdicts.csv"
        trained(files).save(folder)
        pickled.write_bytes(pickle.dumps(_peer(files)))
        read_whole = "import sys, polars; polars.read_csv(sys.argv[1], infer_schema_length=1000)"
        works = {
            "rulegen": command_line("apply", folder, files.train, "-o", output),
            "pandas": python("-m", EqualTree.__module__, pickled, files.train, output),
            "Polars": python("-c", read_whole, files.train),
        }
        ours, pandas, polars = race(works, rounds=3).values()
    yield [
        *(duration(ours), megabytes(ours.peak_bytes)),
        *(duration(pandas), at_least(2, pandas.seconds / ours.seconds)),
        *(duration(polars), at_most(1.5, ours.seconds / polars.seconds)),
    ]


def _per_record(files: Pair) -> Iterator[Row]:
    exported: dict[str, Any] = {}
    exec(str(render(trained(files).rules, "python")), exported)
    typed = read(files.test).to_dict("records")
    with files.test.open(newline="") as file:
        text = list(csv.DictReader(file))
    for held, records in {"text": text, "numbers": typed}.items():
        some = records[:: len(records) // _RECORDS + 1]
        works = {
            "rules.py": partial(_each, exported["classify"], some),
            "m2cgen": partial(_each, _peer(files).by_m2cgen(from_text=held == "text"), some),
        }
        ours, theirs = race(works, rounds=9).values()
        yield [held, duration(ours), duration(theirs), at_least(1, theirs.seconds / ours.seconds)]


def _each(classify: Callable[[Any], str], records: Sequence[Any]) -> Cost:
    cost = call(list, map(classify, records))()
    return replace(cost, seconds=cost.seconds / len(records))
