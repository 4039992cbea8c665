"""Datasets to learn from, typed out or generated."""

import numpy as np

from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.data.preparing import prepare
from rulegen.model import Dataset, Feature, Ranked, Rows, Schema


def dataset(labels, benign=None, weights=None, **columns):
    """A column that holds any text is a category; None and NaN are missing."""
    ranked = {
        name: Ranked.of_categories(list(values))
        if any(isinstance(value, str) for value in values)
        else Ranked.of_numbers(np.array(values, dtype=np.float64))
        for name, values in columns.items()
    }
    features = tuple(
        Feature(name, "category" if column.levels.dtype == object else "number")
        for name, column in ranked.items()
    )
    labels = Ranked.of_categories([str(label) for label in labels])
    classes = tuple(labels.levels)
    schema = Schema("label", features, classes, default=benign or classes[0], benign=benign)
    weights = None if weights is None else np.array(weights, dtype=np.float64)
    return Dataset(schema, Rows(len(labels.ranks), ranked), labels, weights)


def typed_out(text, benign=None):
    """From lines of words under a header. The last column is the label."""
    names, *rows = (line.split() for line in text.strip().splitlines())
    cells = [[float(word) if word.isdigit() else word for word in row] for row in rows]
    *columns, labels = zip(*cells, strict=True)
    return dataset(labels, benign, **dict(zip(names, columns, strict=False)))


def traffic(seed, rows, classes=3, noise=0.05, weighted=False):
    """Generated rows with every kind of column: narrow, wide, repeated, missing, constant."""
    rng = np.random.default_rng(seed)
    size, port = rng.lognormal(5, 2, rows).round(1), rng.integers(0, 12, rows)
    rate = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    idle = np.where(rng.random(rows) < 0.7, 0, rng.random(rows))
    service, host = rng.integers(0, 7, rows), rng.integers(0, 400, rows)
    kind = (size > 400) * 1 + (service % 3 == 0) * (port > 4) + np.isnan(rate) * 2 + (idle > 0.8)
    kind = np.where(rng.random(rows) < noise, rng.integers(0, classes, rows), kind % classes)
    return dataset(
        [f"c{k}" for k in kind],
        benign="c0",
        weights=rng.random(rows) + 0.1 if weighted else None,
        size=size,
        port=port,
        same_port=port,
        rate=rate,
        idle=idle,
        constant=np.ones(rows),
        service=[f"s{k}" if k else None for k in service],
        host=[f"h{k}" for k in host],
    )


def sample_of(data, seed=None):
    return prepare(Inputs.of(data), seed)[0]


def tree_of(data, validation=None, **options):
    return learn(Inputs.of(data, validation), LearnOptions(**options)).tree


def unmerged(data, **options):
    return learn(Inputs.of(data), LearnOptions(**{"prune": "none", **options}), merge=False)


def correct(tree, data):
    return tree.verdicts(data.rows) == data.labels.levels[data.labels.ranks]


def outline(tree, index=0):
    """A verdict, or (feature, {branch: outline}). Branches that no row took are left out."""
    node = tree.nodes[index]
    if not node.branches:
        return node.verdict
    return node.branches[0].condition.feature, {
        _branch_name(branch.condition): outline(tree, branch.child)
        for branch in node.branches
        if any(tree.nodes[branch.child].counts)
    }


def _branch_name(condition):
    ((test, value),) = condition.tests.items() or [("missing", condition.missing)]
    return ",".join(value) if test == "in" else f"{test} {value}"
