"""A tree as a flat list of rows, for drawing."""

import heapq
from collections import Counter
from collections.abc import Container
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
    verdict: str | None
    """A leaf's or, if the node is folded, the one that most of its rows get."""


def outline(
    tree: Tree, wording: Wording, most_leaves: int | None = None, closed: Container[int] = ()
) -> list[Row]:
    """Each node after its parent. To fit `most_leaves`, those with the fewest rows stay folded."""
    opened = _opened(tree, most_leaves or len(tree.nodes), closed)
    rows = []
    stack: list[tuple[int, int | None, int, bool, str]] = [(0, None, 0, True, "")]
    while stack:
        index, parent, depth, last, test = stack.pop()
        node = tree.nodes[index]
        describe = _folded if node.branches and index not in opened else _outcome
        verdict, folded, outcome = describe(tree, node)
        rows.append(Row(index, node, parent, depth, last, test, outcome, folded, verdict))
        for from_end, branch in enumerate(() if folded else reversed(node.branches)):
            test = wording.condition(branch.condition)
            stack.append((branch.child, index, depth + 1, from_end == 0, test))
    return rows


def _opened(tree: Tree, most_leaves: int, closed: Container[int]) -> set[int]:
    opened, ends = set(), 1
    largest_first = [(0, 0)]
    while largest_first:
        _, index = heapq.heappop(largest_first)
        branches = tree.nodes[index].branches
        fits = ends + len(branches) - 1 <= most_leaves and index not in closed
        if branches and (index == 0 or fits):
            opened.add(index)
            ends += len(branches) - 1
            for branch in branches:
                heapq.heappush(largest_first, (-sum(tree.nodes[branch.child].counts), branch.child))
    return opened


def _folded(tree: Tree, node: Node) -> tuple[str, int, str]:
    """The verdict that most of the node's rows get, its leaves, and the line that says both."""
    given, below = Counter[str](), [node]
    for each in below:
        below += [tree.nodes[branch.child] for branch in each.branches]
    ends = [each for each in below if not each.branches]
    for leaf in ends:
        given[leaf.verdict] += sum(leaf.counts)
    leaves = sum(any(leaf.counts) for leaf in ends) or 1  # as `Tree.leaf_count` counts them
    [(verdict, rows)] = given.most_common(1)
    words = f"mostly {shown(verdict)}" if 2 * rows > given.total() else f"{shown(verdict)} and more"
    sizes = f"{counted(given.total(), 'row')}, {counted(leaves, 'leaf', 'leaves')}"
    return verdict, leaves, f"{words} ({sizes})"


def _outcome(tree: Tree, node: Node) -> tuple[str | None, int, str]:
    total = sum(node.counts)
    rows = counted(total, "row")
    if node.branches:
        return None, 0, rows
    correct = dict(zip(tree.schema.classes, node.counts, strict=True)).get(node.verdict, 0)
    share = f", {percent(correct / total, 1)} right" if total else ""
    return node.verdict, 0, f"{shown(node.verdict)} ({rows}{share})"
