"""Which passes run, in what order, and for how long.

A pass takes rules that give every record the tree's verdict and returns rules that still do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Effort is counted, never timed, so that the result is always the same."""

    shorten: tuple[Pass, ...]
    unsettle: tuple[Pass, ...]
    """Run before each retry, so that shortening can end somewhere else."""
    finish: tuple[Pass, ...]
    work: int
    """The most retries times leaves."""
    patience: int
    """The most retries in a row that bring nothing."""


STANDALONE = Recipe(
    shorten=(join_neighbours, drop_conditions, widen_bounds, longest_first, remove_covered),
    unsettle=(shuffle, narrow, shuffle),
    finish=(shorten_lists,),
    work=1_500,
    patience=4,
)
ORDERED = Recipe(
    shorten=(join_neighbours, drop_conditions, widen_bounds, remove_covered),
    unsettle=(shuffle, move_some_leaves),
    finish=(drop_shadowed_conditions, remove_covered, shorten_lists),
    work=900,
    patience=50,
)
QUICK = (drop_conditions, remove_covered)


def run(passes: Sequence[Pass], goal: Goal, drafts: list[Draft]) -> list[Draft]:
    for one_pass in passes:
        drafts = one_pass(goal, drafts)
    return drafts


def simplify(recipe: Recipe, goal: Goal, drafts: list[Draft]) -> list[Draft]:
    """The smallest rules that shortening finds, at once or on a retry."""
    best = run(recipe.shorten, goal, drafts)
    fruitless = 0
    for _ in range(recipe.work // len(goal.paths)):
        retried = run(recipe.unsettle + recipe.shorten, goal, best)
        fruitless = 0 if goal.size(retried) < goal.size(best) else fruitless + 1
        best = min(retried, best, key=lambda drafts: (goal.size(drafts), len(drafts)))
        if fruitless == recipe.patience:
            break
    return run(recipe.finish, goal, best)
