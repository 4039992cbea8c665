"""The way back: a tree that gives the verdicts of rules which were changed after extraction."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from heapq import nlargest
from typing import NamedTuple

from rulegen.model import Branch, Node, RuleSet, Tree, TreeCondition
from rulegen.rules.bits import members
from rulegen.rules.goal import Draft, index_of
from rulegen.rules.space import Box, Space, Test

_MOST_SPLITS = 500
"""For one leaf. Overlapping rules can need a tree of exponential size."""
_TESTS_TRIED = 12

_Subtree = str | tuple[tuple[TreeCondition, "_Subtree"], ...]
"""A verdict, or branches."""


class Rebuilt(NamedTuple):
    tree: Tree
    """Its nodes have no rows yet."""
    is_exact: bool
    """Otherwise some records that a rule matches get the default verdict."""


def tree_of(rules: RuleSet, start: Tree, most_splits: int = _MOST_SPLITS) -> Rebuilt:
    """`start`, with each leaf split further until every part gets one verdict from the rules.

    The rules may hold only ranges and categories.
    """
    paths = dict(start.paths())
    space = Space(rules.schema, [*paths.values(), *(rule.conditions for rule in rules.rules)])
    drafts = [Draft(space.box(rule.conditions), rule.verdict) for rule in rules.rules]
    index, splitter = index_of(space, drafts), _Splitter(space, rules, most_splits)
    subtrees: dict[int, _Subtree] = {}
    for at, node in reversed(list(enumerate(start.nodes))):
        if node.branches:
            subtrees[at] = _joined([(b.condition, subtrees.pop(b.child)) for b in node.branches])
        elif space.meets(box := space.box(paths[at]), space.everything):
            subtrees[at] = splitter.of_leaf(box, [drafts[i] for i in members(index.meeting(box))])
        else:
            subtrees[at] = node.verdict
    return Rebuilt(Tree(rules.schema, _nodes(subtrees[0], rules)), splitter.is_exact)


class _Splitter:
    def __init__(self, space: Space, rules: RuleSet, most_splits: int) -> None:
        self._space, self._rules, self._most_splits = space, rules, most_splits
        self._splits = 0
        self.is_exact = True

    def of_leaf(self, box: Box, drafts: Sequence[Draft]) -> _Subtree:
        self._splits = 0
        return self._subtree(box, [*drafts, Draft(self._space.everything, self._rules.default)])

    def _subtree(self, box: Box, drafts: Sequence[Draft]) -> _Subtree:
        space = self._space
        drafts = [draft for draft in drafts if space.meets(box, draft.box)]
        last = next(i for i, draft in enumerate(drafts) if not box & ~draft.box)
        drafts, rest = drafts[:last], drafts[last]
        while drafts and drafts[-1].verdict == rest.verdict:
            drafts.pop()
        if not drafts:
            return rest.verdict
        self._splits += 1
        if self._splits > self._most_splits:
            self.is_exact = False
            return self._rules.default
        choose = self._parting if self._rules.form == "standalone" else self._finishing
        test = choose(box, [draft.box for draft in drafts])
        axis, remaining = test.axis, [*drafts, rest]
        passed = self._subtree(box & test.passed, remaining)
        failed = self._subtree(box & test.failed, remaining)
        others = axis.everything ^ test.mask
        return _joined([(axis.condition(test.mask), passed), (axis.condition(others), failed)])

    def _finishing(self, box: Box, rules: Sequence[Box]) -> Test:
        """Of the rule that is nearest to deciding, the test that rules out the most others."""
        nearest = min(rules, key=partial(self._space.overhang, box))
        return max(
            (test for test in self._space.tests(nearest) if box & ~test.passed),
            key=lambda test: sum(not other & ~test.passed for other in rules),
        )

    def _parting(self, box: Box, rules: Sequence[Box]) -> Test:
        """The test that leaves most rules on one side only. Those nearer to deciding count more."""
        weights, shared = {}, defaultdict[Test, float](float)
        for rule in rules:
            tests = [test for test in self._space.tests(rule) if box & ~test.passed]
            weights[rule & box] = weight = 0.5 ** len(tests)
            for test in tests:
                shared[test] += weight
        return max(
            nlargest(_TESTS_TRIED, shared, key=shared.__getitem__),
            key=lambda test: sum(
                weight
                for rule, weight in weights.items()
                if not (rule & ~test.passed and rule & ~test.failed)
            ),
        )


def _joined(branches: Sequence[tuple[TreeCondition, _Subtree]]) -> _Subtree:
    first = branches[0][1]
    return first if all(subtree == first for _, subtree in branches) else tuple(branches)


def _nodes(root: _Subtree, rules: RuleSet) -> tuple[Node, ...]:
    no_rows = (0,) * len(rules.schema.classes)
    nodes: list[Node] = []
    waiting = deque([root])
    while waiting:
        subtree, branches = waiting.popleft(), []
        for condition, child in () if isinstance(subtree, str) else subtree:
            waiting.append(child)
            branches.append(Branch(condition, len(nodes) + len(waiting)))
        verdict = subtree if isinstance(subtree, str) else rules.default
        nodes.append(Node(verdict, no_rows, tuple(branches)))
    return tuple(nodes)
