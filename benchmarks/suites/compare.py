"""Cross-validation of every method, and of a grid, from the file."""

from collections.abc import Iterator, Sequence

import click
import pandas as pd
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import rulegen
from benchmarks.markdown import Row, at_least, at_most, duration, print_table
from benchmarks.measure import call, command_line, race
from benchmarks.peers.sklearn_tree import Encoding, read
from benchmarks.subjects import scratch, table_option, table_rows, trained
from benchmarks.tables import LABEL, Pair

_GRID = {"criterion": ["gini", "entropy"], "max_depth": [4, 8, 12, 16]}
_FOLDS = 10


@click.command()
@table_option("nsl", "unsw")
def compare(tables: Sequence[str]) -> None:
    """`compare` with no options beside `train`, and on a grid beside GridSearchCV."""
    print_table(
        ["table", "`train`", "`compare`", "time over `train`'s"],
        table_rows(tables, _every_method),
        "`compare` with no options",
    )
    print_table(
        ["table", "rulegen", "best accuracy", "GridSearchCV", "best accuracy", "speed"],
        table_rows(tables, _rows),
        "A grid of 8 points, 10 folds",
    )


def _every_method(files: Pair) -> Iterator[Row]:
    trained(files)  # compiles the kernels
    with scratch() as folder:
        works = {
            "train": command_line("train", files.train, "-o", folder),
            "compare": command_line("compare", files.train),
        }
        one, every = race(works, rounds=2).values()
    yield [duration(one), duration(every), at_most(10, every.seconds / one.seconds)]


def _rows(files: Pair) -> Iterator[Row]:
    trained(files)  # loads the kernels, as scikit-learn's code is loaded already
    works = {"rulegen": call(_ours, files), "GridSearchCV": call(_theirs, files)}
    ours, theirs = costs = race(works, rounds=1).values()
    cells = [cell for cost in costs for cell in (duration(cost), cost.result or "")]
    yield [*cells, at_least(5, theirs.seconds / ours.seconds)]


def _ours(files: Pair) -> str:
    entries = rulegen.compare(files.train, _GRID, folds=_FOLDS).entries
    return f"{max(entry.cv_accuracy for entry in entries):.2%}"


def _theirs(files: Pair) -> str:
    train = read(files.train)
    y = pd.factorize(train.pop(LABEL))[0]
    folds = KFold(_FOLDS, shuffle=True, random_state=0)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), _GRID, cv=folds, n_jobs=-1)
    with parallel_config(backend="threading"):  # trees free the GIL, and no process has to start
        return f"{search.fit(Encoding(train)(train).to_numpy(), y).best_score_:.2%}"
