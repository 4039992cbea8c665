"""What measured rates would mean on live traffic, where attacks are rare."""

from dataclasses import dataclass

from rulegen.findings.scores import Rate, Scores, Summary

USUAL_BASE_RATE = 0.001


@dataclass(frozen=True)
class Production:
    """What a million flows would give if the share `base_rate` of them were attacks."""

    base_rate: float
    recall: Rate
    false_positive_rate: Rate

    FLOWS = 1_000_000

    @property
    def attacks(self) -> float:
        return self.FLOWS * self.base_rate

    @property
    def true_alerts(self) -> float:
        return self.attacks * self.recall.share

    @property
    def false_alerts(self) -> float:
        return (self.FLOWS - self.attacks) * self.false_positive_rate.share

    @property
    def most_false_alerts(self) -> float:
        """At the top of the rate's 95% interval, which is above 0 even if none was seen."""
        return (self.FLOWS - self.attacks) * self.false_positive_rate.high

    @property
    def alerts(self) -> float:
        return self.true_alerts + self.false_alerts

    @property
    def precision(self) -> float | None:
        return self.true_alerts / self.alerts if self.alerts else None

    @property
    def least_precision(self) -> float:
        return self.true_alerts / (self.true_alerts + self.most_false_alerts)

    def summary(self) -> Summary:
        return {
            "base_rate": self.base_rate,
            "alerts_per_million": self.alerts,
            "true_alerts_per_million": self.true_alerts,
            "false_alerts_per_million": self.false_alerts,
            "most_false_alerts_per_million": self.most_false_alerts,
            "precision": self.precision,
        }


def in_production(scores: Scores, base_rate: float | None) -> Production | None:
    """None unless both attacks and benign rows were scored."""
    if not (scores.recall and scores.false_positive_rate):
        return None
    return Production(base_rate or USUAL_BASE_RATE, scores.recall, scores.false_positive_rate)
