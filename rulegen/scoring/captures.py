"""A policy's false positives, capture by capture."""

from collections import Counter

import numpy as np

from rulegen.findings.captures import Evidence, worst_evidence
from rulegen.findings.scores import Rate
from rulegen.model import Dataset, RuleSet
from rulegen.scoring.counting import coverage, in_class, pieces


class CaptureCounts:
    """Counts of benign rows by capture, which add up across parts."""

    def __init__(self) -> None:
        self._benign: Counter[str] = Counter()
        self._flagged: Counter[tuple[str | None, str]] = Counter()
        """By rule id, or None for any rule, and by capture."""

    def __add__(self, other: "CaptureCounts") -> "CaptureCounts":
        both = CaptureCounts()
        both._benign, both._flagged = self._benign + other._benign, self._flagged + other._flagged
        return both

    def see(self, ruleset: RuleSet, dataset: Dataset) -> None:
        origins, benign = dataset.origins, ruleset.schema.benign
        if origins is None or len(names := origins.capture.levels) < 2:
            return

        def by_name(captures: np.ndarray) -> dict[str, int]:
            counts = np.bincount(captures)
            return {names[rank]: int(counts[rank]) for rank in np.flatnonzero(counts)}

        for piece, rows in pieces(ruleset, dataset.rows):
            captures = origins.capture.ranks[piece]
            is_benign = in_class(dataset.labels.take(piece), benign, rows.size)
            self._benign.update(by_name(captures[is_benign]))
            benign_bits = np.packbits(is_benign)
            for rule, _, decided, covered in coverage(ruleset, rows):
                for key, bits in ((rule.id, covered), (None, decided)):
                    if rule.verdict != benign and (wrong := bits & benign_bits).any():
                        counts = by_name(captures[np.unpackbits(wrong, count=rows.size).view(bool)])
                        self._flagged.update({(key, name): n for name, n in counts.items()})

    def worst(self, rule_id: str | None = None) -> Evidence | None:
        """The capture in which a rule, or else the policy, flags the most of the benign rows."""
        return worst_evidence(
            Evidence("capture", Rate(self._flagged[rule_id, name], rows), name)
            for name, rows in sorted(self._benign.items())
        )
