"""Passes that make rules match more, as far as the leaves with another verdict allow."""

from collections.abc import Callable, Iterator, Sequence

from rulegen.rules.bits import members, once_and_twice, span, unions_from
from rulegen.rules.goal import Draft, Goal, by_verdict, index_of
from rulegen.rules.space import Box, Test


def drop_conditions(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Keep only enough of each rule's tests to shut out the other verdicts."""

    def fewest_tests(position: int, obstacles: int) -> Box:
        box = drafts[position].box
        kept = [test for test, _ in _essential_tests(goal, box, obstacles)]
        for test in kept:
            obstacles &= ~goal.leaves.failing(test)
        while obstacles:
            shut_out = {t: goal.leaves.failing(t) & obstacles for t in goal.space.tests(box)}
            kept.append(max(shut_out, key=lambda test: shut_out[test].bit_count()))
            obstacles ^= shut_out[kept[-1]]
        return goal.space.passing(kept)

    return _grow_each(goal, drafts, fewest_tests)


def widen_bounds(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Move each bound outwards, and add to each category list, until another verdict is next."""

    def widest(position: int, obstacles: int) -> Box:
        tests = goal.space.tests(drafts[position].box)
        tests = goal.rng.sample(tests, len(tests))
        failing_later = unions_from([goal.leaves.failing(test) for test in tests[1:]])
        widened = []
        for test, later in zip(tests, failing_later, strict=False):
            if left_to_it := obstacles & ~later:
                widened.append(goal.leaves.widest(test, left_to_it))
                obstacles &= ~goal.leaves.failing(widened[-1])
        return goal.space.passing(widened)

    return _grow_each(goal, drafts, widest)


def join_neighbours(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """Replace rules of one verdict by the box around them, where that holds no other verdict."""
    index = index_of(goal.space, drafts)
    with_verdict = by_verdict(drafts)
    waiting = index.all

    def joined(position: int, obstacles: int) -> Box:
        nonlocal waiting
        box, verdict = drafts[position]
        if not waiting >> position & 1:
            return 0
        essential = _essential_tests(goal, box, obstacles)
        reach = goal.space.passing(goal.leaves.widest(*needed) for needed in essential)
        waiting ^= 1 << position
        for other in members(index.within(reach) & with_verdict[verdict] & waiting):
            both = box | drafts[other].box
            if not goal.leaves.meeting(both) & obstacles:
                box = goal.space.around(both)
                waiting ^= 1 << other
        return box

    return _grow_each(goal, drafts, joined)


def drop_shadowed_conditions(goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """For ordered rules: drop a test if earlier rules take all that it shuts out wrongly.

    Unlike the other passes, this one counts on leaves that are taken in part, or by several rules.
    """
    space, index = goal.space, index_of(goal.space, drafts)

    def shadowed(position: int, box: Box, obstacles: int) -> bool:
        for leaf in members(goal.leaves.meeting(box) & obstacles):
            piece = goal.paths[leaf].box & box
            earlier = members(index.meeting(piece) & span(0, position))
            if any(space.uncovered(piece, [drafts[other].box for other in earlier])):
                return False
        return True

    shortened, taken = [], 0
    for position, (box, verdict) in enumerate(drafts):
        for test in space.tests(box):
            wider = space.passing(other for other in space.tests(box) if other is not test)
            if shadowed(position, wider, goal.rivals(verdict) & ~taken):
                box = wider
        shortened.append(Draft(box, verdict))
        taken |= goal.leaves.within(box)
    return shortened


def _grow_each(goal: Goal, drafts: Sequence[Draft], grow: Callable[[int, int], Box]) -> list[Draft]:
    """`grow` gets a rule's position and the leaves to stay out of; it returns 0 to remove it."""
    grown, taken = [], 0
    for position, (box, verdict) in enumerate(drafts):
        obstacles = goal.rivals(verdict) & ~taken
        # In an ordered list, a rule may enter a leaf of which earlier rules took only a part.
        if not (goal.ordered and goal.leaves.meeting(box) & obstacles):
            box = grow(position, obstacles)
        if box:
            grown.append(Draft(box, verdict))
            taken |= goal.leaves.within(box) if goal.ordered else 0
    return grown


def _essential_tests(goal: Goal, box: Box, obstacles: int) -> Iterator[tuple[Test, int]]:
    """Each test that alone shuts out some of the obstacles, with those obstacles."""
    tests = goal.space.tests(box)
    _, shut_out_twice = once_and_twice(map(goal.leaves.failing, tests))
    obstacles &= ~shut_out_twice
    return ((test, own) for test in tests if (own := goal.leaves.failing(test) & obstacles))
