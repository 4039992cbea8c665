"""Dropping the conditions that a rule inherits from its path, and that its rows do not need.

Unlike simplifying, this changes verdicts: a wider rule takes records from default leaves, which
must be split for the tree to follow it. Overlapping rules can need a tree of exponential size, so
a condition goes only if it is worth the leaves that this adds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rulegen.model import Rule, RuleSet, Tree, with_ids
from rulegen.rules.leaves import merged_leaves
from rulegen.rules.space import Box, Space

_LEAVES_PER_CONDITION = 20

Savings = Callable[[RuleSet], Sequence[Sequence[float]]]
"""For each condition of each rule: what dropping it would save, in prices of a condition."""


def generalised(rules: RuleSet, tree: Tree, savings: Savings) -> RuleSet:
    """The rules must be standalone, and stay so. Each loses one condition a round at most."""
    default_leaves = [own.conditions for own in merged_leaves(tree) if own.verdict == rules.default]
    space = Space(rules.schema, [*(rule.conditions for rule in rules.rules), *default_leaves])
    boxes = [space.box(rule.conditions) for rule in rules.rules]
    verdicts = [rule.verdict for rule in rules.rules]
    leaves = list(map(space.box, default_leaves))

    def widen(position: int, saved: Sequence[float]) -> bool:
        nonlocal leaves
        tests = space.tests(boxes[position])
        rivals = [
            box for box, own in zip(boxes, verdicts, strict=True) if own != verdicts[position]
        ]
        for saving, dropped in sorted(zip(saved, tests, strict=True), key=lambda pair: -pair[0]):
            if saving <= 0 or len(tests) == 1:
                break
            wider = space.passing(test for test in tests if test is not dropped)
            if space.meeting(wider, rivals):
                continue
            cut = space.meeting(wider, leaves)
            parts = [part for leaf in cut for part in space.minus(leaf, wider)]
            if len(parts) <= _LEAVES_PER_CONDITION * saving:
                boxes[position], leaves = wider, [*set(leaves).difference(cut), *parts]
                return True
        return False

    while True:
        by_test = tuple(map(_by_test, [space] * len(boxes), boxes, verdicts))
        widened = [widen(*each) for each in enumerate(savings(replace(rules, rules=by_test)))]
        if not any(widened):
            wide = map(Rule, map(space.conditions, boxes), verdicts)
            return replace(rules, rules=with_ids(wide))


def _by_test(space: Space, box: Box, verdict: str) -> Rule:
    """A range with two bounds becomes two conditions."""
    return Rule(tuple(test.axis.condition(test.mask) for test in space.tests(box)), verdict)
