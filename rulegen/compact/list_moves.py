"""Moves on the whole list: rework each rule, add rules for rows that are wrong, reorder."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np

from rulegen.compact.bit_table import BitTable, Draft, size
from rulegen.compact.bitsets import WORD, Bits, has_row, rows_in, step_behind
from rulegen.compact.rule_moves import RuleMoves, ScoredRule

_VARIATIONS = 2
_FEWEST_NEW_RULES = 2
_NEW_RULES_PER_RULE = 0.25
_MOST_RULES_MOVED = 24
_MOST_RULES_LOST = 3


class ListMoves:
    def __init__(self, table: BitTable, moves: RuleMoves, rng: Random) -> None:
        self._table, self._rule_moves, self._rng = table, moves, rng

    def reworked(self, drafts: Sequence[Draft], cap: float, explore: bool = True) -> list[Draft]:
        """One pass from the top. Without `explore`, it only drops what does not pay."""
        table = self._table
        right = table.right_from(drafts)
        missed = self._missed_classes(drafts, right[0]) if explore else {}
        undecided, room = table.every_row, cap - size(drafts)
        kept: list[Draft] = []

        def keep(rule: ScoredRule, verdict: int, least_worth: float) -> None:
            nonlocal undecided, room
            if rule.worth > least_worth:
                kept.append(table.draft(rule.terms, verdict))
                undecided, room = undecided & ~kept[-1].rows, room - len(rule.terms)

        for position, draft in enumerate([*drafts, table.draft([], table.default)]):
            for verdict in missed.get(position, ()):
                rule = self._exception_to(draft, verdict, undecided, right[position], room)
                keep(rule, verdict, -self._rule_moves.slack())
            if position < len(drafts):
                room += len(draft.terms)
                effect = table.effect(draft.verdict, undecided, right[position + 1])
                rule = self._rule_moves.pruned(draft.terms, effect, room)
                for _ in range(_VARIATIONS if explore else 0):
                    rule = self._rule_moves.varied(rule, effect, room)
                keep(rule, draft.verdict, 0)
        return kept

    def _missed_classes(self, drafts: Sequence[Draft], right: Bits) -> dict[int, list[int]]:
        """The labels of some wrong rows, drawn by cost, under the position that decides each."""
        table = self._table
        wrong = rows_in(table.every_row & ~right)
        missed = defaultdict(list)
        count = _FEWEST_NEW_RULES + int(_NEW_RULES_PER_RULE * len(drafts)) if len(wrong) else 0
        running_cost = table.costs[wrong // WORD].cumsum()
        for _ in range(count):
            row = wrong.item(running_cost.searchsorted(self._rng.random() * running_cost[-1]))
            deciding = (at for at, draft in enumerate(drafts) if has_row(draft.rows, row))
            missed[next(deciding, len(drafts))].append(table.data.labels.ranks.item(row))
        return missed

    def _exception_to(
        self, draft: Draft, verdict: int, undecided: Bits, right: Bits, room: float
    ) -> ScoredRule:
        """A rule to go before `draft`, which gets some rows of this verdict wrong."""
        moves, rng = self._rule_moves, self._rng
        effect = aim = self._table.effect(verdict, undecided, right)
        if rng.getrandbits(1):
            aim = effect._replace(helped=effect.helped & draft.rows)
        borrowed = rng.sample(draft.terms, rng.getrandbits(1) * rng.randint(0, len(draft.terms)))
        rule = moves.pruned(moves.grown(borrowed, aim, moves.price), effect, room)
        promising = rule.worth > -2 * moves.price
        return moves.varied(rule, effect, room) if promising else rule

    def thinned(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Lose a few rules, whatever they are worth, so that others can grow in their place."""
        count = min(self._rng.randint(1, _MOST_RULES_LOST), len(drafts))
        lost = self._rng.sample(range(len(drafts)), count)
        return [draft for position, draft in enumerate(drafts) if position not in lost]

    def reordered(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Move some rules each to its best position, or to any of several equally good."""
        table, drafts = self._table, list(drafts)
        for _ in range(min(len(drafts) // 2, _MOST_RULES_MOVED)):
            moved = drafts.pop(self._rng.randrange(len(drafts)))
            own, correct = moved.rows.copy(), table.classes[moved.verdict]
            steps = [
                step_behind(own, correct, other.rows, table.classes[other.verdict], table.costs)
                for other in drafts
            ]
            gains = np.cumsum([0, *steps])
            drafts.insert(self._rng.choice(np.flatnonzero(gains == gains.max()).tolist()), moved)
        return drafts
