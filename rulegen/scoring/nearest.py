"""How near a row comes to a rule that it does not match."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np
from numpy.typing import NDArray

from rulegen.model import (
    Categories,
    Column,
    Condition,
    Numbers,
    NumberSet,
    Range,
    Rows,
    Rule,
    Subnets,
    Suffixes,
)


def nearest_rules(rules: Sequence[Rule], rows: Rows) -> NDArray[np.intp]:
    """For each row, the position of the rule whose conditions it fails fewest, and by the least.

    A tie goes to the earlier rule. With no rules, every position is 0, which is `len(rules)`.
    """
    nearest = np.zeros(rows.size, dtype=np.intp)
    fewest, least = np.full(rows.size, np.inf), np.zeros(rows.size)
    for position, rule in enumerate(rules):
        failures = np.zeros(rows.size, dtype=np.int32)
        for condition in rule.conditions:
            failures += ~rows.where(condition)
        among = np.flatnonzero(failures <= fewest)
        gaps = total_gaps(rule, rows, among)
        nearer = (failures[among] < fewest[among]) | (gaps < least[among])
        among = among[nearer]
        nearest[among], fewest[among], least[among] = position, failures[among], gaps[nearer]
    return nearest


def total_gaps(rule: Rule, rows: Rows, among: NDArray[np.intp]) -> NDArray[np.float64]:
    """For each of these rows, the sum of its gaps to the conditions that it fails."""
    total = np.zeros(len(among))
    for condition in rule.conditions:
        failing = ~rows.where(condition, among)
        total[failing] += _gaps(condition, rows, among[failing])
    return total


def _gaps(condition: Condition, rows: Rows, among: NDArray[np.intp]) -> NDArray[np.float64]:
    """How far failing values are from the bound, relative to their size: from 0 to at most 1."""
    match condition:
        case Range():
            values = _numbers(rows.columns[condition.feature], among)
            with np.errstate(all="ignore"):
                bounds = np.clip(values, condition.gt, condition.le)
                # The 1 keeps a count of 0 near to a bound of 0.5.
                gaps = np.abs(values - bounds) / (np.abs(values) + np.abs(bounds) + 1)
            # A missing value, like an infinite one, is as far away as a value can be.
            return np.where(np.isnan(gaps), 1.0, gaps)
        case Categories() | NumberSet() | Subnets() | Suffixes():
            return np.ones(len(among))
        case _:
            assert_never(condition)


def _numbers(column: Column, among: NDArray[np.intp]) -> NDArray[np.float64]:
    if isinstance(column, Numbers):
        return column.values[among]
    return np.append(column.levels, np.nan).take(column.ranks[among]).astype(np.float64)
