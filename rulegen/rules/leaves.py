"""A tree's leaves as regions, without the splits that change no verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rulegen.model import Categories, Range, Tree, TreeCondition
from rulegen.model.condition import always_holds, never_holds

Region = Mapping[str, TreeCondition]
"""By feature, in the order in which the tree tests them."""


@dataclass(frozen=True, slots=True)
class Leaf:
    conditions: tuple[TreeCondition, ...]
    verdict: str
    rows: int
    parent: int
    """The node that it hangs from."""


def merged_leaves(tree: Tree) -> list[Leaf]:
    """The leaves that a record can reach, with siblings of one verdict made one."""
    regions = _reachable_regions(tree)
    verdicts = _sole_verdicts(tree, regions)
    if 0 in verdicts:
        return [Leaf((), verdicts[0], sum(tree.nodes[0].counts), parent=0)]
    leaves = []
    for index, region in regions.items():
        if index in verdicts:
            continue
        branches = tree.nodes[index].branches
        feature = branches[0].condition.feature
        siblings = defaultdict(list)
        for child in (branch.child for branch in branches if branch.child in verdicts):
            side = regions[child][feature], sum(tree.nodes[child].counts)
            siblings[verdicts[child]].append(side)
        for verdict, sides in siblings.items():
            for condition, rows in _united(sides):
                conditions = {**region, feature: condition}.values()
                needed = tuple(test for test in conditions if not always_holds(test))
                leaves.append(Leaf(needed, verdict, rows, parent=index))
    return leaves


def _reachable_regions(tree: Tree) -> dict[int, Region]:
    """The records that reach each node, parents first; a node that none reaches is left out."""
    regions: dict[int, Region] = {0: {}}
    for index, node in enumerate(tree.nodes):
        if (region := regions.get(index)) is None:
            continue
        for branch in node.branches:
            feature = branch.condition.feature
            both = region[feature] & branch.condition if feature in region else branch.condition
            if not never_holds(both):
                regions[branch.child] = {**region, feature: both}
    return regions


def _sole_verdicts(tree: Tree, reachable: Mapping[int, Region]) -> dict[int, str]:
    """The verdict of each node under which every record gets the same one."""
    verdicts: dict[int, str] = {}
    for index in reversed(list(reachable)):
        node = tree.nodes[index]
        below = {verdicts.get(b.child) for b in node.branches if b.child in reachable}
        verdict, *others = below or {node.verdict}
        if verdict is not None and not others:
            verdicts[index] = verdict
    return verdicts


def _united(sides: Sequence[tuple[TreeCondition, int]]) -> Iterator[tuple[TreeCondition, int]]:
    """Disjoint conditions on one feature, each with its rows, as the fewest conditions."""
    if len(sides) == 1:
        yield from sides
    elif categories := [side for side, _ in sides if isinstance(side, Categories)]:
        yield _united_categories(categories), sum(rows for _, rows in sides)
    else:
        yield from _united_ranges([(side, rows) for side, rows in sides if isinstance(side, Range)])


def _united_categories(sides: Sequence[Categories]) -> Categories:
    listed = frozenset[str]().union(*(side.values for side in sides if not side.negated))
    missing = any(side.missing for side in sides)
    if others := next((side for side in sides if side.negated), None):
        return replace(others, values=others.values - listed, missing=missing)
    return replace(sides[0], values=listed, missing=missing)


def _united_ranges(sides: Sequence[tuple[Range, int]]) -> Iterator[tuple[Range, int]]:
    (run, run_rows), *later = sorted(sides, key=lambda side: side[0].gt)
    for side, rows in later:
        if side.no_values or side.gt == run.le:
            run = replace(run, le=max(run.le, side.le), missing=run.missing or side.missing)
            run_rows += rows
        else:
            yield run, run_rows
            run, run_rows = side, rows
    yield run, run_rows
