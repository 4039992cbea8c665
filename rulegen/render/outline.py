"""A tree as a flat list of rows, for drawing."""

import heapq
from dataclasses import dataclass

from rulegen.model import Node, Tree
from rulegen.phrases import counted
from rulegen.render.wording import Wording, percent, shown


@dataclass(frozen=True, slots=True)
class Row:
    index: int
    """The node's place in the tree."""
    node: Node
    parent: int | None
    depth: int
    last: bool
    """No sibling follows."""
    test: str
    """The condition that leads here; empty at the root."""
    outcome: str
    """The training rows that came here and, at a leaf, its verdict."""
    folded: int
    """The leaves below that are not shown."""


def outline(tree: Tree, wording: Wording, most_leaves: int | None = None) -> list[Row]:
    """Each node after its parent. To fit `most_leaves`, those with the fewest rows stay folded."""
    opened, leaves = _opened(tree, most_leaves or len(tree.nodes)), _leaves_below(tree)
    rows = []
    stack: list[tuple[int, int | None, int, bool, str]] = [(0, None, 0, True, "")]
    while stack:
        index, parent, depth, last, test = stack.pop()
        node = tree.nodes[index]
        folded = leaves[index] if node.branches and index not in opened else 0
        outcome = _outcome(tree, node, folded)
        rows.append(Row(index, node, parent, depth, last, test, outcome, folded))
        for from_end, branch in enumerate(() if folded else reversed(node.branches)):
            test = wording.condition(branch.condition)
            stack.append((branch.child, index, depth + 1, from_end == 0, test))
    return rows


def _opened(tree: Tree, most_leaves: int) -> set[int]:
    opened, ends = set(), 1
    largest_first = [(0, 0)]
    while largest_first:
        _, index = heapq.heappop(largest_first)
        branches = tree.nodes[index].branches
        if branches and (index == 0 or ends + len(branches) - 1 <= most_leaves):
            opened.add(index)
            ends += len(branches) - 1
            for branch in branches:
                heapq.heappush(largest_first, (-sum(tree.nodes[branch.child].counts), branch.child))
    return opened


def _leaves_below(tree: Tree) -> list[int]:
    leaves = [1] * len(tree.nodes)
    for index, node in reversed(list(enumerate(tree.nodes))):
        leaves[index] = sum(leaves[branch.child] for branch in node.branches) or 1
    return leaves


def _outcome(tree: Tree, node: Node, folded: int) -> str:
    total = sum(node.counts)
    rows = counted(total, "row")
    if folded:
        return f"{counted(folded, 'leaf', 'leaves')} folded ({rows})"
    if node.branches:
        return rows
    correct = dict(zip(tree.schema.classes, node.counts, strict=True)).get(node.verdict, 0)
    share = f", {percent(correct / total, 1)} right" if total else ""
    return f"{shown(node.verdict)} ({rows}{share})"
