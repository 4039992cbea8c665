"""Shorter rules that may differ from the tree, fitted to the training rows."""

from dataclasses import replace

import numpy as np

from rulegen.compact.bit_table import BitTable
from rulegen.compact.costs import costed_rows
from rulegen.compact.finish import finished
from rulegen.compact.search import Search
from rulegen.model import Dataset, Rows, RuleSet, with_ids

__all__ = ["compact"]

_MOST_STARTING_RULES = 1000


def compact(
    start: RuleSet, dataset: Dataset, max_conditions: int | None = None, seed: int = 0
) -> RuleSet:
    """An ordered list in which each condition pays for itself on the rows of `dataset`.

    The search sets out from `start`. Unless `max_conditions` allows it, the result
    is never larger than that.
    """
    cap = start.size if max_conditions is None else max_conditions
    busiest = _busiest_rules(start, dataset.rows)
    table = BitTable(costed_rows(dataset, busiest), busiest)
    drafts = Search(table, cap, seed).run(busiest)
    return RuleSet(start.schema, with_ids(finished(table, drafts)), "ordered", "approximate")


def _busiest_rules(start: RuleSet, rows: Rows) -> RuleSet:
    """A huge list is mostly rules for a row or two, which the search would only delete."""
    if len(start.rules) <= _MOST_STARTING_RULES:
        return start
    decided = np.bincount(start.decide(rows), minlength=len(start.rules) + 1)[:-1]
    busiest = np.sort(np.argsort(-decided, kind="stable")[:_MOST_STARTING_RULES])
    return replace(start, rules=tuple(start.rules[position] for position in busiest))
