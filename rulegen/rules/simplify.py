"""Which passes run, in what order, and for how long.

A pass takes rules that give every record the tree's verdict and returns rules that still do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rulegen.rules.arrange import longest_first, shuffle
from rulegen.rules.expand import drop_conditions, join_neighbours, widen_bounds
from rulegen.rules.goal import Draft, Goal
from rulegen.rules.shrink import narrow, remove_covered, shorten_lists

Pass = Callable[[Goal, Sequence[Draft]], list[Draft]]

_WORK = 2_500
"""Retries times leaves. Effort is counted, never timed, so that the result is always the same."""
_PATIENCE = 4
"""Retries in a row that may bring nothing."""


@dataclass(frozen=True)
class Recipe:
    shorten: tuple[Pass, ...]
    unsettle: tuple[Pass, ...]
    """Run before each retry, so that shortening can end somewhere else."""


STANDALONE = Recipe(
    shorten=(join_neighbours, drop_conditions, widen_bounds, longest_first, remove_covered),
    unsettle=(shuffle, narrow, shuffle),
)
ORDERED = Recipe(
    shorten=(join_neighbours, drop_conditions, widen_bounds, remove_covered),
    unsettle=(shuffle,),
)
QUICK = (drop_conditions, remove_covered)


def run(passes: Sequence[Pass], goal: Goal, drafts: list[Draft]) -> list[Draft]:
    for one_pass in passes:
        drafts = one_pass(goal, drafts)
    return drafts


def simplify(recipe: Recipe, goal: Goal, drafts: list[Draft]) -> list[Draft]:
    """The smallest rules that shortening finds, at once or on a retry."""
    best = drafts = run(recipe.shorten, goal, drafts)
    fruitless = 0
    for _ in range(_WORK // len(goal.paths)):
        drafts = run(recipe.unsettle + recipe.shorten, goal, drafts)
        if goal.size(drafts) < goal.size(best):
            best, fruitless = drafts, 0
        elif (fruitless := fruitless + 1) == _PATIENCE:
            break
    return shorten_lists(goal, best)
