"""What measured rates would mean on live traffic, where attacks are rare."""

from collections.abc import Iterable
from dataclasses import dataclass

from rulegen.findings.captures import Evidence, worst_evidence
from rulegen.findings.scores import Rate, Summary

USUAL_BASE_RATE = 0.001


@dataclass(frozen=True)
class Production:
    """What a million flows would give if the share `base_rate` of them were attacks."""

    base_rate: float
    recall: float
    evidence: Evidence
    """The worst that there is of the false-positive rate."""

    FLOWS = 1_000_000

    @property
    def false_positive_rate(self) -> Rate:
        return self.evidence.rate

    @property
    def attacks(self) -> float:
        return self.FLOWS * self.base_rate

    @property
    def true_alerts(self) -> float:
        return self.attacks * self.recall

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
            "recall": self.recall,
            "false_positive_rate": self.false_positive_rate.value,
            "false_positive_rate_on": self.evidence.on,
            "capture": self.evidence.capture,
        }


def in_production(
    recalls: Iterable[float | None], evidence: Iterable[Evidence | None], base_rate: float | None
) -> Production | None:
    """By the worst figures that were measured. It takes both a recall and a false-positive rate."""
    recall = min((recall for recall in recalls if recall is not None), default=None)
    if recall is None or (worst := worst_evidence(filter(None, evidence))) is None:
        return None
    return Production(base_rate or USUAL_BASE_RATE, recall, worst)
