"""Shorter rules that may differ from the tree, fitted to the training rows."""

from dataclasses import replace

import numpy as np

from rulegen.compact.bitsets import pack
from rulegen.compact.costs import evidence
from rulegen.compact.finish import finished
from rulegen.compact.grid import Grid
from rulegen.compact.search import Search, is_better
from rulegen.model import Dataset, Rows, RuleSet, with_ids

__all__ = ["compact"]

_MOST_STARTING_RULES = 1000


def compact(
    start: RuleSet, dataset: Dataset, max_conditions: int | None = None, seed: int = 0
) -> RuleSet:
    """An ordered list in which each condition pays for itself on the rows of `dataset`.

    The search sets out from `start`, whose rules come back if they fit and nothing is better.
    Unless `max_conditions` allows it, the result is never larger than `start`.
    """
    cap = start.size if max_conditions is None else max_conditions
    busiest = _busiest_rules(start, dataset.rows)
    grid = Grid(evidence(dataset, busiest), busiest)
    drafts = Search(grid, cap, seed).run(busiest) if any(grid.varies) else []
    found = RuleSet(start.schema, with_ids(finished(grid, drafts)), "ordered", "approximate")
    if start.size <= cap and is_better(
        _loss(grid, start), start.size, _loss(grid, found), found.size
    ):
        return replace(found, rules=start.rules)
    return found


def _busiest_rules(start: RuleSet, rows: Rows) -> RuleSet:
    """A huge list is mostly rules for a row or two, which the search would only delete."""
    if len(start.rules) <= _MOST_STARTING_RULES:
        return start
    decided = np.bincount(start.decide(rows), minlength=len(start.rules) + 1)[:-1]
    busiest = np.sort(np.argsort(-decided, kind="stable")[:_MOST_STARTING_RULES])
    return replace(start, rules=tuple(start.rules[position] for position in busiest))


def _loss(grid: Grid, ruleset: RuleSet) -> int:
    labels = np.array([grid.schema.classes.index(verdict) for verdict, _ in ruleset.outcomes])
    wrong = labels[ruleset.decide(grid.data.rows)] != grid.data.labels.ranks
    return grid.weigh(pack(wrong) & grid.every_row)
