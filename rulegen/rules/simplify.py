"""Which passes run, in what order, and for how long.

A pass takes rules that give every record the tree's verdict and returns rules that still do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from rulegen.rules.arrange import longest_first, move_some_leaves, shuffle
from rulegen.rules.expand import (
    drop_conditions,
    drop_shadowed_conditions,
    join_neighbours,
    widen_bounds,
)
from rulegen.rules.goal import Draft, Goal
from rulegen.rules.shrink import narrow, remove_covered, shorten_lists

Pass = Callable[[Goal, Sequence[Draft]], list[Draft]]
Sweep = tuple[Pass, ...]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Effort is counted, never timed, so that the result is always the same."""

    first: Sweep
    retries: tuple[Sweep, ...]
    """Tried in turn on the best rules so far. Each perturbs them, to leave a local minimum."""
    last: Sweep
    work: int
    """The number of retries is at most this, divided by the number of leaves."""
    patience: int
    """The most retries in a row that save no condition."""


_EXPAND = (join_neighbours, drop_conditions, widen_bounds)
_IRREDUNDANT = (longest_first, remove_covered)
_REDUCE = (shuffle, narrow, shuffle)

STANDALONE = Recipe(
    first=(*_EXPAND, *_IRREDUNDANT),
    retries=(
        # Widening without dropping first keeps tests at random, and so finds other rules.
        (*_REDUCE, widen_bounds, *_REDUCE, *_EXPAND, *_IRREDUNDANT),
        (*_REDUCE, join_neighbours, widen_bounds, *_IRREDUNDANT),
    ),
    last=(shorten_lists,),
    work=1_500,
    patience=4,
)
ORDERED = Recipe(
    first=(*_EXPAND, remove_covered),
    retries=((shuffle, move_some_leaves, *_EXPAND, remove_covered),),
    last=(drop_shadowed_conditions, remove_covered, shorten_lists),
    work=900,
    patience=50,
)
QUICK = (drop_conditions, remove_covered)


def run(sweep: Sweep, goal: Goal, drafts: list[Draft]) -> list[Draft]:
    for one_pass in sweep:
        drafts = one_pass(goal, drafts)
    return drafts


def simplify(recipe: Recipe, goal: Goal, drafts: list[Draft]) -> list[Draft]:
    best = run(recipe.first, goal, drafts)
    fruitless = 0
    for sweep in islice(cycle(recipe.retries), recipe.work // len(goal.paths)):
        retried = run(sweep, goal, best)
        fruitless = 0 if goal.size(retried) < goal.size(best) else fruitless + 1
        best = min(retried, best, key=lambda drafts: (goal.size(drafts), len(drafts)))
        if fruitless == recipe.patience:
            break
    return run(recipe.last, goal, best)
