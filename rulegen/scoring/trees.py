"""A tree's verdicts on rows, set against the rules' verdicts or against the labels."""

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from rulegen.findings.scores import Rate, Scores
from rulegen.model import Dataset, Model, Rows, RuleSet, Tally, Tree
from rulegen.scoring.counting import pieces


def agreement(ruleset: RuleSet, tree: Tree, rows: Rows) -> Rate:
    """The rows on which the two give the same verdict."""
    names = sorted({verdict for verdict, _ in (*ruleset.outcomes, *tree.outcomes)})
    by_rules = np.concatenate(
        [_verdicts(ruleset, part, names) for _, part in pieces(ruleset, rows)]
    )
    return Rate(int(np.count_nonzero(by_rules == _verdicts(tree, rows, names))), rows.size)


def tree_scores(tree: Tree, dataset: Dataset) -> Scores:
    """The overall and per-class figures of a tree. There are none per rule."""
    names = sorted({verdict for verdict, _ in tree.outcomes})
    pairs = dataset.labels.ranks.astype(np.intp) * len(names) + _verdicts(tree, dataset.rows, names)
    counts = np.bincount(pairs)
    confusion: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in np.flatnonzero(counts):
        label, verdict = divmod(pair, len(names))
        confusion[dataset.labels.levels[label]][names[verdict]] = int(counts[pair])
    return Scores(RuleSet(tree.schema, (), "paths"), Tally(len(dataset), {}, confusion))


def _verdicts(model: Model, rows: Rows, names: list[str]) -> NDArray[np.intp]:
    """Each row's verdict as its place in `names`."""
    place = {name: index for index, name in enumerate(names)}
    return np.array([place[verdict] for verdict, _ in model.outcomes])[model.decide(rows)]
