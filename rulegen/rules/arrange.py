"""Passes that change the order of the rules."""

from collections.abc import Sequence

from rulegen.rules.bits import members, span
from rulegen.rules.goal import Draft, Goal, by_verdict, index_of

_RULES_MOVED = (1, 1, 2, 3)


def shuffle(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Another order, in which each rule still follows the earlier rivals that it overlaps."""
    if not goal.ordered:
        return goal.rng.sample(drafts, len(drafts))
    index, with_verdict = index_of(goal.space, drafts), by_verdict(drafts)
    ranks: list[float] = []
    for position, (box, verdict) in enumerate(drafts):
        rivals = index.meeting(box) & ~with_verdict[verdict] & span(0, position)
        ranks.append(max(map(ranks.__getitem__, members(rivals)), default=0) + goal.rng.random())
    return [drafts[position] for position in sorted(range(len(drafts)), key=ranks.__getitem__)]


def move_some_leaves(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Go back to the paths, in the order in which the rules take them, but with a few moved."""
    groups, left = [], goal.leaves.all
    for box, verdict in drafts:
        taken = goal.leaves.within(box) & goal.leaves_of[verdict] & left
        groups.append(taken)
        left ^= taken
    groups += (1 << leaf for leaf in members(left))
    start = goal.rng.randrange(len(groups))
    moving = slice(start, start + goal.rng.choice(_RULES_MOVED))
    moved = groups[moving]
    del groups[moving]
    place = goal.rng.randint(0, len(groups))
    groups[place:place] = moved
    return [goal.paths[leaf] for group in groups for leaf in members(group)]


def longest_first(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """For standalone rules: of two that make each other redundant, the first gets removed."""
    return sorted(drafts, key=lambda draft: -goal.size([draft]))


def most_rows_first(goal: Goal, drafts: Sequence[Draft], rows: Sequence[int]) -> list[Draft]:
    """For standalone rules. A leaf that no rule holds whole is shared by those that reach it."""
    index = index_of(goal.space, drafts)
    weights, held = [0.0] * len(drafts), 0
    for position, draft in enumerate(drafts):
        whole = goal.leaves.within(draft.box)
        weights[position] += sum(rows[leaf] for leaf in members(whole))
        held |= whole
    for leaf in members(goal.rivals(goal.default) & ~held):
        sharing = index.meeting(goal.paths[leaf].box)
        for position in members(sharing):
            weights[position] += rows[leaf] / sharing.bit_count()
    weight_of = dict(zip(drafts, weights, strict=True))
    return sorted(drafts, key=lambda draft: (-weight_of[draft], goal.size([draft]), draft))
