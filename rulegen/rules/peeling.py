"""The order in which a first-match list should take a tree's leaves.

At a split, a branch's rules need its test only while a sibling still has records that they must
not take. So one branch goes last, and the others do one of two things. Either they finish, with a
rule for every record, and the last branch needs no test. Or they leave one verdict, the fallback,
to a later rule, and the last branch needs its test only in its rules for other verdicts.

Dynamic programming finds the cheapest choice at every node. It looks at the tree's shape alone,
so its sizes are estimates: the passes that follow find which tests each rule really needs.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Tree
from rulegen.rules.leaves import Leaf

_MOST_TESTS = 11
"""Counts of inherited tests are capped here, since a plan with more is never the cheapest."""
_FALLBACKS = 6
"""How many verdicts are tried as a node's fallback: those with the most leaves."""

_ONE_MORE = np.minimum(np.arange(_MOST_TESTS + 1) + 1, _MOST_TESTS)
_ANY_TESTS = np.indices((_MOST_TESTS + 1, _MOST_TESTS + 1), dtype=np.int32)
_NO_RULES = np.zeros_like(_ANY_TESTS[0])

Sizes = NDArray[np.int32]
"""A subtree's size, indexed by a context's `own` and `other`."""


class _Context(NamedTuple):
    """What the splits above a subtree mean for it. The counts are numbers, or arrays of them."""

    fallback: str
    own: Any
    """How many tests its rules for the fallback inherit."""
    other: Any
    """How many its other rules inherit."""


@dataclass(frozen=True)
class _Subtree:
    children: Sequence[_Subtree]
    leaf_counts: Counter[str]
    leaving: dict[str, Sizes]
    """By fallback: its size if a later rule takes what it leaves."""
    leaf: int | None = None

    def closings(self, outer: _Context) -> Iterator[_Context]:
        """The context inside it, for each verdict that its own last rule could give."""
        for verdict in self.leaving:
            if verdict == outer.fallback:
                yield outer
            elif self.leaving.keys() == {verdict, outer.fallback}:
                yield _Context(verdict, outer.other, outer.own)
            else:
                yield _Context(verdict, outer.other, outer.other)

    def size(self, context: _Context) -> Any:
        return self.leaving[context.fallback][context.own, context.other]

    def closed_size(self, inner: _Context) -> Any:
        return self.size(inner) + inner.own


def peeling_order(tree: Tree, leaves: Sequence[Leaf]) -> list[int]:
    """Positions in `leaves`. Those that are best left to the default verdict come last."""
    groups: list[list[int]] = [[]]  # the leaves that each rule is meant for, last rule first
    stack: list[tuple[_Subtree, _Context, list[int] | None]]
    stack = [(_sized(tree, leaves), _Context(tree.schema.default, 0, 0), groups[0])]
    while stack:
        subtree, context, group = stack.pop()
        inner = min(subtree.closings(context), key=subtree.closed_size)
        can_leave = context.fallback in subtree.leaving
        if group is None or not can_leave or subtree.size(context) > subtree.closed_size(inner):
            context, group = inner, []
            groups.append(group)
        if subtree.leaf is not None:
            group.append(subtree.leaf)
            continue
        fallback, own, other = context
        way = _ways(subtree.children, fallback)[:, own, other].argmin()
        leave, last = divmod(int(way), len(subtree.children))
        tested = _Context(fallback, _ONE_MORE[own], _ONE_MORE[other])
        earlier = [*subtree.children[:last], *subtree.children[last + 1 :]]
        stack += [(child, tested, group if leave else None) for child in earlier]
        stack.append(
            (subtree.children[last], tested._replace(own=own) if leave else context, group)
        )
    return [leaf for group in reversed(groups) for leaf in group]


def _sized(tree: Tree, leaves: Sequence[Leaf]) -> _Subtree:
    under = defaultdict(list)
    for position, leaf in enumerate(leaves):
        alone = _Subtree((), Counter([leaf.verdict]), {leaf.verdict: _NO_RULES}, position)
        under[leaf.parent].append(alone)
    subtrees: dict[int, _Subtree] = {}
    for index in reversed(range(len(tree.nodes))):
        below = (subtrees.get(branch.child) for branch in tree.nodes[index].branches)
        if children := [*under[index], *filter(None, below)]:
            counts = sum((child.leaf_counts for child in children), Counter[str]())
            fallbacks = (verdict for verdict, _ in counts.most_common(_FALLBACKS))
            leaving = {verdict: _ways(children, verdict).min(axis=0) for verdict in fallbacks}
            subtrees[index] = _Subtree(children, counts, leaving)
    return subtrees[0]


def _ways(children: Sequence[_Subtree], fallback: str) -> Sizes:
    """The sizes with each child last and the others finished; then with the others leaving."""
    finished, best = np.array([_finished_and_best(c, fallback) for c in children]).swapaxes(0, 1)
    finished = finished[:, _ONE_MORE[:, None], _ONE_MORE]
    others_tested = best[:, :, _ONE_MORE]
    all_tested = others_tested[:, _ONE_MORE]
    return np.concatenate(
        [
            finished.sum(axis=0, dtype=np.int32) - finished + best,
            all_tested.sum(axis=0, dtype=np.int32) - all_tested + others_tested,
        ]
    )


def _finished_and_best(subtree: _Subtree, fallback: str) -> tuple[Sizes, Sizes]:
    """Its size if it must leave nothing, and if it may."""
    closings = subtree.closings(_Context(fallback, *_ANY_TESTS))
    finished = reduce(np.minimum, map(subtree.closed_size, closings))
    return finished, np.minimum(finished, subtree.leaving.get(fallback, finished))
