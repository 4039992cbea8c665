"""What is known of a rule's false alarms, and the `level` that the worst of it allows."""

from dataclasses import dataclass

from rulegen.findings.scores import Rate
from rulegen.model import Rule, RuleSet
from rulegen.render.wording import percent, shown

# The level, the lowest that precision may be at 95% confidence, and the largest share of
# ordinary traffic that the rule may flag.
_LEVELS = (("high", 0.95, 0.001), ("medium", 0.5, 0.01))


@dataclass(frozen=True)
class Evidence:
    precision: Rate
    """On held-out rows."""
    flagged: dict[str, Rate]
    """Of each body of ordinary traffic, by what a sentence calls it."""

    @classmethod
    def of(cls, ruleset: RuleSet, rule: Rule) -> "Evidence":
        held_out = ruleset.held_out.rules.get(rule.id) if ruleset.held_out else None
        flagged = {}
        if ruleset.background and (counts := ruleset.background.rules.get(rule.id)):
            flagged["rows of the site's own traffic"] = Rate(
                counts.covered, ruleset.background.rows
            )
        if worst := ruleset.worst_captures.get(rule.id):
            where = f"benign rows in its worst capture, {shown(worst.capture)}"
            flagged[where] = Rate(worst.flagged, worst.benign_rows)
        benign = ruleset.held_out.labelled_benign(ruleset.schema.benign) if ruleset.held_out else 0
        if held_out and benign:
            flagged["held-out benign rows"] = Rate(held_out.benign, benign)
        return cls(Rate(held_out.correct, held_out.covered) if held_out else Rate(), flagged)

    @property
    def level(self) -> str:
        """A rule with no measured precision is at most `medium`."""
        precision = self.precision.low if self.precision else _LEVELS[-1][1]
        share = max((rate.share for rate in self.flagged.values()), default=0)
        allowed = (level for level, least, most in _LEVELS if precision >= least and share <= most)
        return next(allowed, "low")

    @property
    def false_positives(self) -> list[str]:
        """The worst first."""
        return [
            f"It flagged {rate.hits:,} of {rate.total:,} {what} ({percent(rate.share)})"
            for what, rate in sorted(self.flagged.items(), key=lambda each: -each[1].share)
        ] or ["Unknown"]
