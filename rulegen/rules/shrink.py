"""Passes that make rules match less, as far as the other rules make up for it."""

from collections.abc import Callable, Iterator, Sequence

from rulegen.rules.axes import CategoryAxis
from rulegen.rules.bits import members, span
from rulegen.rules.goal import Draft, Goal, by_verdict, index_of
from rulegen.rules.space import Box


def remove_covered(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Remove each rule whose records get the same verdict from the others, alone or together."""
    return _shrink_each(goal, drafts, lambda draft, needed: draft.box if any(needed) else 0)


def narrow(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Shrink each rule to the box around what it alone decides, so it can grow another way."""
    return _shrink_each(goal, drafts, lambda _, needed: goal.space.around(sum(needed)))


def shorten_lists(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Name only the categories that a rule is needed for, if they are fewer than it names now.

    An alert rule takes `in` wherever that will do, however long the list.
    """
    space = goal.space

    def shortest(draft: Draft, needed: Iterator[int]) -> Box:
        box, alerts = draft.box, draft.verdict != goal.default
        lists = [(t.axis, t.mask) for t in space.tests(box) if isinstance(t.axis, CategoryAxis)]
        if not lists or not (core := sum(needed)):
            return box
        for axis, mask in lists:
            masks = mask, space.mask(core, axis)
            costs = [(alerts and axis.negated(own), axis.list_length(own)) for own in masks]
            box &= space.slab(axis, masks[costs[1] < costs[0]])
        return box

    return _shrink_each(goal, drafts, shortest)


def _shrink_each(
    goal: Goal, drafts: Sequence[Draft], shrink: Callable[[Draft, Iterator[int]], Box]
) -> list[Draft]:
    """`shrink` gets a rule and the cells that need it; it returns 0 to remove it."""
    with_default = [*drafts, Draft(goal.space.everything, goal.default)]
    index, with_verdict = index_of(goal.space, with_default), by_verdict(with_default)
    boxes = [draft.box for draft in with_default]

    def helpers(position: int, piece: Box) -> list[Box]:
        """The earlier rules, and the later ones up to the first that gives another verdict."""
        others = index.meeting(piece) ^ 1 << position
        later_rivals = others & ~with_verdict[drafts[position].verdict] & ~span(0, position)
        stop = next(members(later_rivals), len(boxes))
        return [boxes[other] for other in members(others & span(0, stop))]

    def needed(position: int, leaves: int) -> Iterator[int]:
        known = 0
        for leaf in members(leaves):
            piece = goal.paths[leaf].box & boxes[position]
            if piece & ~known:
                for cells in goal.space.uncovered(piece, helpers(position, piece), known):
                    known |= cells
                    yield cells

    taken = 0
    for position, settled in enumerate(_settled_after(goal, drafts)):
        box, verdict = drafts[position]
        leaves = goal.leaves.meeting(box) & goal.leaves_of[verdict] & ~(taken | settled)
        boxes[position] = box = shrink(drafts[position], needed(position, leaves))
        taken |= goal.leaves.within(box) if box else 0
    return [Draft(box, draft.verdict) for box, draft in zip(boxes, drafts, strict=False) if box]


def _settled_after(goal: Goal, drafts: Sequence[Draft]) -> list[int]:
    """For each rule, leaves that the later rules, or the default, are sure to get right."""
    settled = [goal.leaves_of[goal.default]]
    for box, verdict in reversed(drafts):
        spoilt = goal.leaves.meeting(box) & goal.rivals(verdict)
        settled.append((settled[-1] | goal.leaves.within(box)) & ~spoilt)
    return settled[-2::-1]
