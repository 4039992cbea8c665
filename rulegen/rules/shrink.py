"""Passes that make rules match less, as far as the other rules make up for it."""

from collections.abc import Callable, Iterator, Sequence

from rulegen.rules.axes import CategoryAxis
from rulegen.rules.bits import members
from rulegen.rules.goal import Draft, Goal, by_verdict
from rulegen.rules.index import Index
from rulegen.rules.space import Box, Space

_CUTS_PER_LEAF = 40
"""Whether boxes cover a box is a hard question. Past this many cuts, the answer is taken as no."""


def remove_covered(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Remove each rule whose records get the same verdict from the others, alone or together."""
    return _shrink_each(goal, drafts, lambda box, needed: box if any(needed) else 0)


def narrow(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Shrink each rule to the box around what it alone decides, so it can grow another way."""
    return _shrink_each(goal, drafts, lambda _, needed: goal.space.around(sum(needed)))


def shorten_lists(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Name only the categories that a rule is needed for, if they are fewer than it names now."""
    space = goal.space

    def shortest(box: Box, needed: Iterator[Box]) -> Box:
        lists = [(t.axis, t.mask) for t in space.tests(box) if isinstance(t.axis, CategoryAxis)]
        if not lists or not (core := sum(needed)):
            return box
        for axis, mask in lists:
            box &= space.slab(axis, min(mask, space.mask(core, axis), key=axis.list_length))
        return box

    return _shrink_each(goal, drafts, shortest)


def _shrink_each(
    goal: Goal, drafts: Sequence[Draft], shrink: Callable[[Box, Iterator[Box]], Box]
) -> list[Draft]:
    """Give `shrink` each rule's box and the cells that it is needed for, a few at a time."""
    with_default = [*drafts, Draft(goal.space.everything, goal.default)]
    boxes = [draft.box for draft in with_default]
    index, with_verdict = Index(goal.space, boxes), by_verdict(with_default)

    def needed(position: int, leaves: int) -> Iterator[Box]:
        rivals = index.all ^ with_verdict[drafts[position].verdict]
        cells = 0
        for leaf in members(leaves):
            piece = goal.paths[leaf].box & boxes[position]
            if piece & ~cells:
                others = index.meeting(piece) ^ 1 << position
                # Later rules help only up to the first that would give another verdict.
                later_rivals = (others & rivals) >> position << position
                helpers = others & (later_rivals & -later_rivals) - 1
                for more in _uncovered(
                    goal.space, piece, [boxes[i] for i in members(helpers)], cells
                ):
                    cells |= more
                    yield more

    taken = 0
    for position, settled in enumerate(_settled_after(goal, drafts)):
        box, verdict = drafts[position]
        leaves = goal.leaves.meeting(box) & goal.leaves_of[verdict] & ~(taken | settled)
        boxes[position] = box = shrink(box, needed(position, leaves))
        taken |= goal.leaves.within(box) if box else 0
    return [Draft(box, draft.verdict) for box, draft in zip(boxes, drafts, strict=False) if box]


def _settled_after(goal: Goal, drafts: Sequence[Draft]) -> list[int]:
    """For each rule, leaves that the later rules, or the default, are sure to get right."""
    settled = [goal.leaves_of[goal.default]]
    for box, verdict in reversed(drafts):
        spoilt = goal.leaves.meeting(box) & goal.rivals(verdict)
        settled.append((settled[-1] | goal.leaves.within(box)) & ~spoilt)
    return settled[-2::-1]


def _uncovered(space: Space, box: Box, others: list[Box], known: Box) -> Iterator[Box]:
    """The cells, beyond those known, of the parts of the box that the others leave out."""
    stack, cuts = [(box, others)], 0
    while stack:
        part, others = stack.pop()
        if not part & ~known:
            continue
        others = space.meeting(part, others)
        if others and cuts < _CUTS_PER_LEAF:
            cuts += 1
            overhangs = [space.overhang(part, other) for other in others]
            closest = others[overhangs.index(min(overhangs))]
            stack += [(rest, others) for rest in space.minus(part, closest)]
        else:
            yield part & ~known
            known |= part
