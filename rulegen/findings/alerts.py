"""A policy's alerts on some rows: how many, how many false, and which attacks raised none."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from rulegen.findings.scores import Summary

MOST_LISTED = 100


@dataclass(frozen=True, slots=True)
class Raised:
    alerts: int = 0
    true: int = 0
    """Those with a hit that is labelled as an attack."""
    false: int = 0
    """Those with a benign hit and no attack."""


@dataclass(frozen=True, slots=True)
class AlertLine:
    """One rule's alerts for one key."""

    rule: str
    key: Mapping[str, str | None]
    alerts: int
    hits: int
    first: float | None
    """The time of the first hit, in Unix seconds."""


@dataclass(frozen=True)
class AlertFigures:
    rows: int
    flagged: int
    labelled: bool
    hours: int
    """The time that the rows span, without any gap of more than a day."""
    total: Raised
    rules: Mapping[str, Raised] = field(default_factory=dict)
    captures: Mapping[str, Raised] = field(default_factory=dict)
    attacked: tuple[str, ...] = ()
    """The captures that have attacks."""
    hosts: int = 0
    """The values of the first `by` column that attacks have."""
    silent_hosts: tuple[str, ...] = ()
    """Those none of whose attacks is in an alert, the busiest first."""
    lines: tuple[AlertLine, ...] = ()
    """For rows with no labels, which a person must judge. The busiest come first."""

    @property
    def per_day(self) -> float | None:
        return 24 * self.total.alerts / self.hours if self.hours else None

    @property
    def silent_captures(self) -> list[str]:
        return [name for name in self.attacked if not self.captures[name].true]

    def summary(self, name_hosts: bool = False) -> Summary:
        """Files that are passed around hold no address from labelled rows."""
        figures = {
            "rows": self.rows,
            "flagged": self.flagged,
            "days": self.hours / 24,
            "alerts": self.total.alerts,
            "per_day": self.per_day,
        }
        if not self.labelled:
            rules = {rule: {"alerts": raised.alerts} for rule, raised in self.rules.items()}
            return figures | {"rules": rules, "listed": list(map(asdict, self.lines))}
        hosts = {"hosts_with_no_alert": list(self.silent_hosts[:MOST_LISTED])} if name_hosts else {}
        return {
            **figures,
            **asdict(self.total),
            "rules": {rule: asdict(raised) for rule, raised in self.rules.items()},
            "captures": {name: asdict(raised) for name, raised in self.captures.items()},
            "captures_with_attacks": len(self.attacked),
            "captures_with_no_alert": self.silent_captures,
            "attacking_hosts": self.hosts,
            "attacking_hosts_with_no_alert": len(self.silent_hosts),
            **hosts,
        }
