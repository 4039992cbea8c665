"""What a policy does on a stream of rows, of which any number may lack a label."""

from collections import Counter

from rulegen.findings.review import Examples
from rulegen.findings.scores import Scores
from rulegen.model import Ranked, Rows, RuleSet, Tally
from rulegen.scoring.counting import add, tally, total
from rulegen.scoring.drift import count_unseen
from rulegen.scoring.examples import better_examples, find_examples
from rulegen.scoring.misses import MissCounts


class Observation:
    """It keeps counts and examples, never the rows, so its size does not grow with the stream."""

    def __init__(self, ruleset: RuleSet, known: Tally | None, with_examples: bool) -> None:
        """Categories that `known` lacks are counted as unseen."""
        self._ruleset, self._known, self._with_examples = ruleset, known, with_examples
        self._tallies = dict.fromkeys(("labelled", "unlabelled"), total(ruleset, []))
        self._examples = dict.fromkeys(self._tallies, Examples())
        self.unseen: Counter[str] = Counter()
        self.misses = MissCounts()

    def see(self, rows: Rows, labels: Ranked | None) -> int:
        """It returns how many of the rows are flagged."""
        if self._known is not None:
            self.unseen += count_unseen(self._known, rows)
        if labels is None:
            return self._see("unlabelled", rows, None)
        if not (unlabelled := labels.is_missing()).any():
            return self._see("labelled", rows, labels)
        flagged = self._see("unlabelled", rows.take(unlabelled), None)
        return flagged + self._see("labelled", rows.take(~unlabelled), labels.take(~unlabelled))

    def __iadd__(self, other: "Observation") -> "Observation":
        """Take in what was seen of other rows, under the same policy."""
        for kind, counts in other._tallies.items():
            self._tallies[kind] = add(self._tallies[kind], counts)
            self._examples[kind] = better_examples(self._examples[kind], other._examples[kind])
        self.unseen += other.unseen
        self.misses += other.misses
        return self

    def _see(self, kind: str, rows: Rows, labels: Ranked | None) -> int:
        counts = tally(self._ruleset, rows, labels)
        self._tallies[kind] = add(self._tallies[kind], counts)
        if labels is not None:
            self.misses.see(self._ruleset, rows, labels)
        if self._with_examples:
            found = find_examples(self._ruleset, rows, labels)
            self._examples[kind] = better_examples(self._examples[kind], found)
        return Scores(self._ruleset, counts).alert_rate.hits

    @property
    def _scored_kind(self) -> str:
        return "labelled" if self._tallies["labelled"].rows else "unlabelled"

    @property
    def scores(self) -> Scores:
        """On the labelled rows or, if there are none, on the others."""
        return Scores(self._ruleset, self._tallies[self._scored_kind])

    @property
    def examples(self) -> Examples:
        return self._examples[self._scored_kind]

    @property
    def every_row(self) -> Tally:
        """For firing rates only. Often just the alerts get a label, which would skew those."""
        return add(*self._tallies.values())
