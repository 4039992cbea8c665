"""Dropping the conditions that a rule inherits from its path, and that its rows do not need.

Unlike simplifying, this changes verdicts: a wider rule takes records from default leaves, which
must be split for the tree to follow it. Overlapping rules can need a tree of exponential size, so
a condition goes only if it is worth the leaves that this adds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from rulegen.model import Rule, RuleSet, Tree, with_ids
from rulegen.rules.goal import Draft
from rulegen.rules.leaves import merged_leaves
from rulegen.rules.space import Box, Space

_LEAVES_PER_PRICE = 20

Savings = Callable[[RuleSet, Sequence[Rule]], Sequence[Sequence[float]]]
"""Given a policy and some of its rules: what dropping each of their conditions would save."""


def generalised(rules: RuleSet, tree: Tree, savings: Savings) -> RuleSet:
    """The rules must be standalone, and stay so. Savings are in prices of a condition."""
    policy = _Policy(rules, tree)
    waiting = [position for position, rule in enumerate(rules.rules) if rule.conditions]
    while waiting:  # a rule loses one condition a round, since that changes what the others save
        saved = savings(policy.rules, list(map(policy.by_test, waiting)))
        waiting = [at for at, own in zip(waiting, saved, strict=True) if policy.widen(at, own)]
    return replace(rules, rules=with_ids(policy.rules.rules))


class _Policy:
    def __init__(self, rules: RuleSet, tree: Tree) -> None:
        leaves = [leaf.conditions for leaf in merged_leaves(tree) if leaf.verdict == rules.default]
        self._space = space = Space(rules.schema, [*(r.conditions for r in rules.rules), *leaves])
        self._start = rules
        self._drafts = [Draft(space.box(rule.conditions), rule.verdict) for rule in rules.rules]
        self._default_leaves = list(map(space.box, leaves))

    @property
    def rules(self) -> RuleSet:
        rules = (Rule(self._space.conditions(box), verdict) for box, verdict in self._drafts)
        return replace(self._start, rules=tuple(rules))

    def by_test(self, position: int) -> Rule:
        """With each bound of a range as a condition of its own."""
        box, verdict = self._drafts[position]
        return Rule(tuple(own.axis.condition(own.mask) for own in self._space.tests(box)), verdict)

    def widen(self, position: int, savings: Sequence[float]) -> bool:
        """Drop the test that saves most, of those that may go. False if there is none."""
        space, (box, verdict) = self._space, self._drafts[position]
        tests = space.tests(box)
        rivals = [other.box for other in self._drafts if other.verdict != verdict]
        for saving, dropped in sorted(zip(savings, tests, strict=True), key=lambda own: -own[0]):
            if saving <= 0 or len(tests) == 1:
                break
            wider = space.passing(test for test in tests if test is not dropped)
            if not space.meeting(wider, rivals) and self._split_leaves(wider, saving):
                self._drafts[position] = Draft(wider, verdict)
                return True
        return False

    def _split_leaves(self, box: Box, saving: float) -> bool:
        """Take the box out of the default leaves, unless that leaves too many parts."""
        space, most = self._space, int(_LEAVES_PER_PRICE * saving)
        cut = space.meeting(box, self._default_leaves)
        parts = list(islice((part for leaf in cut for part in space.minus(leaf, box)), most + 1))
        if len(parts) <= most:
            self._default_leaves = [*set(self._default_leaves).difference(cut), *parts]
        return len(parts) <= most
