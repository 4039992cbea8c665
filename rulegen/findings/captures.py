"""What is known of traffic that is unlike the training rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from rulegen.findings.scores import ENOUGH_EVIDENCE, NOISY_RATE, Rate, Scores, Summary
from rulegen.phrases import listed


@dataclass(frozen=True, slots=True)
class Evidence:
    """A false-positive rate, and where it was measured."""

    on: Literal["held-out", "training", "new", "background", "capture", "left-out"]
    rate: Rate
    capture: str | None = None


def worst_evidence(evidence: Iterable[Evidence]) -> Evidence | None:
    """The highest rate. One on a handful of rows counts only if there is no other."""
    measured = (found for found in evidence if found.rate)
    return max(
        measured, key=lambda e: (e.rate.total >= ENOUGH_EVIDENCE, e.rate.share), default=None
    )


@dataclass(frozen=True)
class LeftOut:
    """Each capture's figures under trees that never saw it. Means count every capture once."""

    captures: Mapping[str, Scores]
    trained_on: int
    """The number of captures in training, of which not all can be left out."""
    is_update: bool = False
    unscored: tuple[str, ...] = ()
    """The classes that no capture was scored on."""

    def __bool__(self) -> bool:
        return bool(self.captures)

    def rates(self, figure: str) -> dict[str, Rate]:
        """`recall`, `false_positive_rate` or `accuracy`, in the captures that can show it."""
        rates = {name: getattr(scores, figure) for name, scores in self.captures.items()}
        return {name: rate for name, rate in rates.items() if rate}

    def mean(self, figure: str) -> float | None:
        rates = self.rates(figure)
        return fmean(rate.share for rate in rates.values()) if rates else None

    def worst(self, figure: str) -> str | None:
        rates, sign = self.rates(figure), 1 if figure == "false_positive_rate" else -1
        return max(rates, key=lambda name: sign * rates[name].share, default=None)

    def is_worse(self, figure: str, held_out: Scores) -> bool:
        """Whether it makes at least twice the mistakes that held-out rows promise, and over 1%."""
        mean, promised = self.mean(figure) or 0, getattr(held_out, figure).share
        if figure != "false_positive_rate":
            mean, promised = 1 - mean, 1 - promised
        return bool(mean > max(2 * promised, NOISY_RATE))

    @property
    def figures(self) -> tuple[str, ...]:
        """Those that were measured. Accuracy stands in where no class is known to be benign."""
        figures = tuple(filter(self.rates, ("recall", "false_positive_rate")))
        return figures or (("accuracy",) if self else ())

    @property
    def unknown(self) -> str | None:
        """Why nothing was measured."""
        if self:
            return None
        why = "no capture could be left out" if self.trained_on > 1 else "training had one capture"
        why = "an update is not scored on captures left out" if self.is_update else why
        return f"Nothing is known of other networks: {why}."

    @property
    def omission(self) -> str | None:
        if not (self and self.unscored):
            return None
        names = listed(self.unscored)
        return f"These figures lack {names}: a class that only one capture has cannot be left out."

    def summary(self) -> Summary:
        figures = ("recall", "false_positive_rate", "accuracy")
        return {
            **{figure: self.mean(figure) for figure in figures},
            "worst": {figure: self.worst(figure) for figure in figures},
            "captures": {name: _capture(scores) for name, scores in self.captures.items()},
            "note": self.unknown or self.omission,
        }


def _capture(scores: Scores) -> Summary:
    return {
        "rows": scores.rows,
        "attacks": scores.recall.total,
        "recall": scores.recall.value,
        "false_positive_rate": scores.false_positive_rate.value,
        "accuracy": scores.accuracy.value,
    }
