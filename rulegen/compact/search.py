"""Simulated annealing on the cost of wrong verdicts plus a price for each condition."""

import math
from collections.abc import Sequence
from random import Random

from rulegen.compact.bit_table import BitTable, Draft, size
from rulegen.compact.bitsets import ROW_COST
from rulegen.compact.list_moves import ListMoves
from rulegen.compact.rule_moves import RuleMoves
from rulegen.model import RuleSet

_EFFORT_PER_CONDITION = 500
_FEWEST_CONDITIONS = 20
_MOST_EFFORT = 45_000
_ANNEALING_SHARE = 0.85
_FIRST_TEMPERATURE = 6.0
"""In prices of a condition."""

_LEAST_PRICE = 0.5
_ROWS_PER_FREE_CONDITION = 6
_PATIENCE = 10
_PRESSURE_STEP = 1.05


def condition_price(loss: float, rows: int, conditions: int) -> float:
    """As in BIC, it grows with the log of the rows behind each condition.

    A long list that the rows can barely fill gets cheap conditions, and so do clean labels.
    """
    by_rows = math.log(rows / _ROWS_PER_FREE_CONDITION / max(conditions, 1))
    by_noise = _LEAST_PRICE + math.log1p(loss / ROW_COST)
    return ROW_COST * max(min(by_rows, by_noise), _LEAST_PRICE)


class Search:
    """Effort is counted in searches for a term, so every machine gets the same rules."""

    def __init__(self, table: BitTable, cap: float, seed: int) -> None:
        rng = Random(seed)
        self._table, self._cap = table, cap
        self._rule_moves = RuleMoves(table, rng)
        self._list_moves = ListMoves(table, self._rule_moves, rng)
        self._progress = 0.0

    def run(self, start: RuleSet) -> Sequence[Draft]:
        """The best list that was found within the cap."""
        drafts = self._tidied(list(map(self._table.draft_of, start.rules)))
        if not any(self._table.varies):
            return drafts
        drafts = self._annealed(drafts)
        self._rule_moves.temperature, self._rule_moves.price = 0.0, self._price(drafts)
        while self._progress < 1:
            drafts = self._swept(drafts, self._cap)
        return self._tidied(drafts)

    def _annealed(self, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """The list may pass the cap here. While it does, pressure on the price pushes it back."""
        table, moves = self._table, self._rule_moves
        best: Sequence[Draft] = []
        best_loss, pressure, idle = table.loss(best), 1.0, 0
        while True:
            loss, conditions = table.loss(drafts), size(drafts)
            price = condition_price(loss, table.row_count, conditions)
            time_left = max(1 - self._progress / _ANNEALING_SHARE, 0)
            if conditions > self._cap:
                pressure *= min(_PRESSURE_STEP * (conditions + 1) / (self._cap + 1), 2)
            else:
                pressure = max(pressure / _PRESSURE_STEP, 1)
                if loss + price * table.charge(drafts) < best_loss + price * table.charge(best):
                    best, best_loss, idle = drafts, loss, 0
                if not time_left:
                    return best
            moves.price = pressure * price
            moves.temperature = _FIRST_TEMPERATURE * time_left * price * math.sqrt(pressure)
            idle += 1
            if idle % _PATIENCE == 0:
                drafts = self._list_moves.thinned(drafts)
            drafts = self._swept(drafts, math.inf)

    def _price(self, drafts: Sequence[Draft]) -> float:
        return condition_price(self._table.loss(drafts), self._table.row_count, size(drafts))

    def _swept(self, drafts: Sequence[Draft], cap: float) -> list[Draft]:
        """One round of every move. A long list is given more effort than a short one."""
        # Visiting a rule is work even where no term is searched for.
        self._rule_moves.effort = 1 + len(drafts) // 2
        drafts = self._list_moves.reordered(self._list_moves.reworked(drafts, cap))
        needed = _EFFORT_PER_CONDITION * max(size(drafts), _FEWEST_CONDITIONS)
        self._progress += self._rule_moves.effort / min(needed, _MOST_EFFORT)
        return drafts

    def _tidied(self, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """Until every rule and every term pays its price."""
        self._rule_moves.price = self._price(drafts)
        while True:
            shorter = self._list_moves.reworked(drafts, math.inf, explore=False)
            if size(shorter) >= size(drafts):
                return shorter
            drafts = shorter
