"""Whether two models give the same verdict on every possible record."""

from collections import defaultdict
from collections.abc import Iterator

from rulegen.findings.verification import Conflict, Counterexample
from rulegen.model import Model, RuleSet, Tree
from rulegen.verify.bitsets import before, lowest, members
from rulegen.verify.search import uncovered
from rulegen.verify.space import Box, Space, common


def counterexample(first: Model, second: Model) -> Counterexample | None:
    """A record on which the two give different verdicts; None proves that there is none."""
    if isinstance(first, Tree) and not isinstance(second, Tree):
        # Sets of boxes are shortest, and so quickest, with the rules in the low bits.
        found = counterexample(second, first)
        return found and Counterexample(found.record, found.second, found.first)
    space = Space(first, second)
    for one, other in rivals(space):
        if (region := decided_by(space, one, other)) is not None:
            return Counterexample(space.record(region), space.verdicts[one], space.verdicts[other])
    return None


def rivals(space: Space) -> Iterator[tuple[int, int]]:
    """Each box of the first model and box of the second that may give a record two verdicts.

    Once a box holds the whole of one from the other model, no box after it can be that one's rival.
    """
    first, second = space.layers
    contained: dict[int, int] = defaultdict(int)
    for one in members(first):
        contained[lowest(space.holding(space.boxes[one], second))] |= 1 << one
    remaining = first
    for other in members(second):
        box = space.boxes[other]
        differing = remaining & ~space.giving[space.verdicts[other]]
        if holding := space.holding(box, first):
            differing &= before(lowest(holding) + 1)
        for one in members(space.meeting(box, differing)):
            yield one, other
        remaining ^= contained[other]


def earlier_than(space: Space, *positions: int) -> int:
    """The boxes that come ahead of these, one from each model, in their own models."""
    return sum(layer & before(at) for at, layer in zip(positions, space.layers, strict=True))


def decided_by(space: Space, *positions: int) -> Box | None:
    """Some records that these boxes, one from each model, are the first to hold."""
    shared = common(*(space.boxes[position] for position in positions))
    return uncovered(space, shared, earlier_than(space, *positions))


def conflict(ruleset: RuleSet) -> Conflict | None:
    """Two rules whose order matters; None proves that each rule is true alone."""
    space = Space(ruleset)
    for position, rule in enumerate(ruleset.rules):
        box = space.boxes[position]
        for rival in members(space.meeting(box, before(position) & ~space.giving[rule.verdict])):
            record = space.record(common(box, space.boxes[rival]))
            return Conflict(ruleset.rules[rival], rule, record)
    return None
