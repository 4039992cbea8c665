"""When a rule's hits become an alert, and what a verdict means to those who get it."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["informational", "low", "medium", "high", "critical"]


@dataclass(frozen=True, slots=True)
class Alerts:
    """For every rule. The columns need not be features."""

    time: str
    by: tuple[str, ...]
    every: int
    """The window, in seconds."""


@dataclass(frozen=True, slots=True)
class Alert:
    """Where one rule departs from the policy's `Alerts`, as it was written."""

    at_least: int | None = None
    distinct: str | None = None
    by: tuple[str, ...] | None = None
    every: int | None = None


@dataclass(frozen=True, slots=True)
class Threshold:
    """A rule alerts once for each window and key with so many hits, or values of `distinct`."""

    at_least: int
    distinct: str | None
    by: tuple[str, ...]
    every: int

    @classmethod
    def of(cls, alerts: Alerts, alert: Alert | None) -> "Threshold":
        own = alert or Alert()
        by = alerts.by if own.by is None else own.by
        return cls(own.at_least or 1, own.distinct, by, own.every or alerts.every)


@dataclass(frozen=True, slots=True)
class VerdictInfo:
    """An entry of `verdicts`. It changes no verdict and no alert."""

    tags: tuple[str, ...] = ()
    level: Level | None = None
    author: str | None = None
    references: tuple[str, ...] = ()
    description: str | None = None
