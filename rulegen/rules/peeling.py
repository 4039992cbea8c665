"""The order in which a first-match list should take a tree's leaves.

At a split, the rules of a branch need its test only while a sibling still has records that they
must not take. So there are two ways to list a node: finish every branch but one, whose rules then
go without the test; or test in every branch, and leave one verdict's leaves in all of them to a
later rule. Dynamic programming finds the cheapest choice at every node.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Tree
from rulegen.rules.leaves import Leaf

_INHERITED = np.arange(16)
"""How many tests each rule under a node may have to carry for the splits above it."""
_ONE_MORE = np.minimum(_INHERITED + 1, _INHERITED[-1])

Sizes = NDArray[np.int64]
"""A size for each number of inherited tests."""


@dataclass(frozen=True, eq=False)
class _Subtree:
    children: Sequence["_Subtree"]
    leaving: dict[str, Sizes]
    """The size of its rules if a later rule will give this verdict to whatever they leave."""
    finished: Sizes
    """The size of its rules if they must leave nothing."""
    leaf: int | None = None

    def sizes(self, fallback: str) -> Sizes:
        return self.leaving.get(fallback, self.finished)


def peeling_order(tree: Tree, leaves: Sequence[Leaf]) -> list[int]:
    """Positions in `leaves`. Those that are best left to the default verdict come last."""
    groups: list[list[int]] = [[]]  # the leaves that each rule is meant for, last rule first
    stack: list[tuple[_Subtree, int, str | None, list[int]]]
    stack = [(_sized(tree, leaves), 0, tree.schema.default, groups[0])]
    while stack:
        subtree, inherited, fallback, group = stack.pop()
        sizes = {verdict: sizes[inherited] for verdict, sizes in subtree.leaving.items()}
        if fallback not in sizes or sizes[fallback] >= subtree.finished[inherited] > 0:
            fallback, group = min(sizes, key=sizes.__getitem__), []
            groups.append(group)
        if subtree.leaf is not None:
            group.append(subtree.leaf)
            continue
        ways = _ways(subtree.children, fallback)[:, inherited]
        last = dict(enumerate(subtree.children)).get(int(ways.argmin()))
        tested = [child for child in subtree.children if child is not last]
        more = int(_ONE_MORE[inherited])
        stack += [(child, more, None if last else fallback, group) for child in tested]
        stack += [(last, inherited, fallback, group)] if last else []
    return [leaf for group in reversed(groups) for leaf in group]


def _sized(tree: Tree, leaves: Sequence[Leaf]) -> _Subtree:
    under = defaultdict(list)
    for position, leaf in enumerate(leaves):
        under[leaf.parent].append(
            _Subtree((), {leaf.verdict: 0 * _INHERITED}, _INHERITED, position)
        )
    subtrees: dict[int, _Subtree] = {}
    for index in reversed(range(len(tree.nodes))):
        below = (subtrees.get(branch.child) for branch in tree.nodes[index].branches)
        if children := [*under[index], *filter(None, below)]:
            verdicts = dict.fromkeys(verdict for child in children for verdict in child.leaving)
            leaving = {verdict: _ways(children, verdict).min(axis=0) for verdict in verdicts}
            finished = np.min(list(leaving.values()), axis=0) + _INHERITED
            leaving = {verdict: np.minimum(sizes, finished) for verdict, sizes in leaving.items()}
            subtrees[index] = _Subtree(children, leaving, finished)
    return subtrees[0]


def _ways(children: Sequence[_Subtree], fallback: str) -> Sizes:
    """A row of sizes for each child going last, without its test; then one for testing in all."""
    leaving = np.array([child.sizes(fallback) for child in children])
    finished = np.array([child.finished for child in children])[:, _ONE_MORE]
    one_last = finished.sum(axis=0) - finished + leaving
    return np.concatenate([one_last, leaving.sum(axis=0, keepdims=True)[:, _ONE_MORE]])
