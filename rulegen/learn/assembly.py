"""From a tree as arrays to the model's Tree."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from rulegen.learn.array_tree import ArrayTree
from rulegen.model import Branch, Categories, Node, Range, Schema, Tree, TreeCondition


def assemble(tree: ArrayTree, schema: Schema, levels: tuple[NDArray[Any], ...]) -> Tree:
    verdicts = [schema.classes[verdict] for verdict in tree.verdict.tolist()]
    branches: list[tuple[Branch, ...]] = [()] * len(tree)
    child = 1
    for node, conditions in _conditions(tree, schema, levels):
        branches[node] = tuple(map(Branch, conditions, range(child, child + len(conditions))))
        child += len(conditions)
    counts = map(tuple, tree.counts.rows.tolist())
    return Tree(schema, tuple(map(Node, verdicts, counts, branches)))


def _conditions(
    tree: ArrayTree, schema: Schema, levels: tuple[NDArray[Any], ...]
) -> Iterator[tuple[int, list[TreeCondition]]]:
    fanout, feature, _, missing, unseen = (field.tolist() for field in tree.splits[:-1])
    listed, starts = tree.splits.listed, tree.splits.listed_starts().tolist()
    for node in tree.is_split.nonzero()[0].tolist():
        column = schema.features[feature[node]]
        if column.type == "number":
            yield node, _sides(column.name, tree.threshold.item(node), missing[node])
            continue
        own = slice(starts[node], starts[node + 1])
        sets: list[set[str]] = [set() for _ in range(fanout[node])]
        categories = levels[feature[node]][listed.rank[own]]
        for category, branch in zip(categories, listed.branch[own].tolist(), strict=True):
            sets[branch].add(category)
        yield node, _category_sets(column.name, sets, unseen[node], missing[node])


def _sides(feature: str, threshold: float, missing: int) -> list[TreeCondition]:
    return [
        Range(feature=feature, le=threshold, missing=missing == 0),
        Range(feature=feature, gt=threshold, missing=missing == 1),
    ]


def _category_sets(
    feature: str, sets: list[set[str]], unseen: int, missing: int
) -> list[TreeCondition]:
    """The branch for unseen categories is everything that the others do not list."""
    elsewhere = frozenset().union(*sets) - sets[unseen]
    return [
        Categories(
            feature=feature,
            values=elsewhere if branch == unseen else frozenset(values),
            negated=branch == unseen,
            missing=branch == missing,
        )
        for branch, values in enumerate(sets)
    ]
