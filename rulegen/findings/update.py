"""What `train --update` did to a policy."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from rulegen.findings.difference import Change
from rulegen.findings.review import PairedTest
from rulegen.findings.scores import Summary
from rulegen.model import Rule


@dataclass(frozen=True, slots=True)
class Effect:
    """Of the labelled rows, those whose verdict became right, and those where it became wrong."""

    fixed: int = 0
    broke: int = 0


@dataclass(frozen=True, slots=True)
class Corrections:
    """A capture that was handed in to be put right."""

    capture: str
    wrong: int
    """The rows on which the old policy was wrong."""
    still_wrong: int


@dataclass(frozen=True)
class Update:
    fingerprint: str
    """The old policy's."""
    kept: tuple[Rule, ...]
    narrowed: tuple[Change, ...]
    removed: tuple[Rule, ...]
    added: tuple[Rule, ...]
    split_from: Mapping[str, str]
    """For an added rule that is the other part of a narrowed one, that rule's id."""
    effects: Mapping[str, Effect]
    """By the id of a rule that changed. A row counts for each rule that let it go or took it."""
    training: Effect
    held_out: Effect | None
    corrections: tuple[Corrections, ...]
    fresh: PairedTest | None
    """On the held-out rows: this policy as `old`, and one learned afresh as `new`."""

    @property
    def changed(self) -> bool:
        return bool(self.narrowed or self.removed or self.added)

    @property
    def total(self) -> Effect:
        held_out = self.held_out or Effect()
        return Effect(self.training.fixed + held_out.fixed, self.training.broke + held_out.broke)

    def summary(self) -> Summary:
        def entry(rule: Rule) -> Summary:
            return {"id": rule.id, **asdict(self.effects[rule.id])}

        return {
            "old_fingerprint": self.fingerprint,
            **asdict(self.total),
            "training": asdict(self.training),
            "held_out": self.held_out and asdict(self.held_out),
            "kept": [rule.id for rule in self.kept],
            "narrowed": [entry(change.new) for change in self.narrowed],
            "removed": list(map(entry, self.removed)),
            "added": [entry(r) | {"split_from": self.split_from.get(r.id)} for r in self.added],
            "corrections": list(map(asdict, self.corrections)),
            "fresh": self.fresh
            and {
                "outcome": self.fresh.outcome,
                "accuracy": self.fresh.new.value,
                "updated_accuracy": self.fresh.old.value,
                "p_value": self.fresh.p_value,
            },
        }
