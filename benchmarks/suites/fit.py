"""One unpruned tree, from rows in memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.markdown import Row, at_least, duration, print_table, times
from benchmarks.measure import call, race
from benchmarks.peers.sklearn_tree import Encoding, read
from benchmarks.subjects import MAIN_TABLES, rounds_option, table_option, table_rows
from benchmarks.tables import LABEL, Pair
from rulegen import RuleTreeClassifier
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.table import rank_frame


@click.command()
@table_option(*MAIN_TABLES)
@rounds_option(4)
def fit(tables: Sequence[str], rounds: int) -> None:
    """`RuleTreeClassifier.fit` and growing alone, beside scikit-learn, LightGBM and YDF."""
    print_table(
        ["table", "work", "time", "accuracy", "speed of `fit`", "speed of growing alone"],
        table_rows(tables, partial(_rows, rounds=rounds)),
        "One unpruned tree in memory",
    )


def _rows(files: Pair, rounds: int) -> Iterator[Row]:
    train, test = read(files.train), read(files.test)
    y, classes = pd.factorize(train.pop(LABEL))
    encoding = Encoding(train)
    X, new_X = (np.asfortranarray(encoding(frame)) for frame in (train, test))
    ours = RuleTreeClassifier(prune="none")
    leaves = ours.fit(X, y).get_n_leaves()
    works = {
        "rulegen's `fit`": call(ours.fit, X, y),
        "scikit-learn": call(DecisionTreeClassifier(random_state=0).fit, X, y),
        "LightGBM": call(_lightgbm_tree, X, y == np.bincount(y).argmax(), leaves),
        "YDF": call(_ydf_tree, X, y),
        "growing alone": call(
            learn, Inputs.of(rank_frame(X, list(classes[y]))), LearnOptions(prune="none")
        ),
    }
    fitting, sklearn, lightgbm, ydf, growing = costs = race(works, rounds).values()
    labels = classes.get_indexer(test[LABEL])
    cells = [
        [f"{ours.score(new_X, labels):.2%}"],
        [
            f"{sklearn.result.score(new_X, labels):.2%}",
            at_least(4, sklearn.seconds / fitting.seconds),
            at_least(3, sklearn.seconds / growing.seconds),
        ],
        ["", at_least(2, lightgbm.seconds / fitting.seconds)],
        ["", times(ydf.seconds / fitting.seconds)],
        [],
    ]
    for name, cost, more in zip(works, costs, cells, strict=True):
        yield [name, duration(cost), *more]


def _lightgbm_tree(X: np.ndarray, is_commonest: np.ndarray, leaves: int) -> Any:
    """With more than two classes it would grow a tree for each, so it is given only two."""
    import lightgbm

    settings = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 1, "verbose": -1}
    rows = lightgbm.Dataset(X, is_commonest)
    return lightgbm.train(settings | {"force_col_wise": True}, rows, num_boost_round=1)


def _ydf_tree(X: np.ndarray, y: np.ndarray) -> Any:
    import ydf

    learner = ydf.CartLearner(label=LABEL, max_depth=-1, min_examples=1, validation_ratio=0.0)
    return learner.train({f"x{i}": column for i, column in enumerate(X.T)} | {LABEL: y}, verbose=0)
