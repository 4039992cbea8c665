"""Labels that are given from outside the table: a class for a capture, and files of rules."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from rulegen.findings.inputs import LabelCount
from rulegen.model import Notice, Rule, RuleSet
from rulegen.phrases import counted, listed
from rulegen.table.header import Header, Heading

LABEL_KEY = "\0label"
"""The label's key in every file, whatever each calls its own column."""


def given_label(header: Header) -> Heading | None:
    return next((heading for heading in header if heading.key == LABEL_KEY), None)


@dataclass(frozen=True)
class Capture:
    """One `DATA` argument."""

    name: str
    sources: tuple[str, ...]
    """The names of its files."""
    label: str | None = None


@dataclass(frozen=True)
class Labelling:
    """A row takes its first matching rule, else its capture's class, its cell or the default."""

    captures: tuple[Capture, ...] = ()
    files: tuple[tuple[str, RuleSet], ...] = ()
    """The name and the rules of each `--labels` file."""
    default: str | None = None

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for _, own in self.files for rule in own.rules)

    @cached_property
    def given(self) -> frozenset[str]:
        """The labels that it can give. With none, the table's own column is all there is."""
        labels = [*(c.label for c in self.captures), *(rule.verdict for rule in self.rules)]
        return frozenset(label for label in (*labels, self.default) if label is not None)

    @cached_property
    def _by_source(self) -> dict[str, Capture]:
        return {source: capture for capture in self.captures for source in capture.sources}

    def capture_of(self, source: str) -> Capture:
        if source in self._by_source:
            return self._by_source[source]
        # What only Spark can reach lists no files, and is one capture.
        return self.captures[0] if len(self.captures) == 1 else Capture(source, (source,))

    def counts(self, taken: Mapping[int, int]) -> tuple[LabelCount, ...]:
        """`taken` has the rows that each rule took, by its position in `rules`."""
        names = [
            f"rule {repr(rule.id or rule.name) if rule.id or rule.name else place} of {path}"
            for path, own in self.files
            for place, rule in enumerate(own.rules, 1)
        ]
        return tuple(
            LabelCount(names[i], rule.verdict, taken.get(i, 0)) for i, rule in enumerate(self.rules)
        )

    def unused(self, taken: Mapping[int, int]) -> str:
        """What to say of the rules that took no row, if there are any."""
        if not (rules := [own.rule for own in self.counts(taken) if not own.rows]):
            return ""
        advice = "Check the values, and that no earlier rule takes the same rows."
        return f"No row was labelled by {listed(rules, str)}. {advice}"

    def notices(self, taken: Mapping[int, int]) -> Iterator[Notice]:
        for own in self.counts(taken):
            if own.rows:
                message = f"Labelled {counted(own.rows, 'row')} as {own.label!r} by {own.rule}."
                yield Notice("label-rules", message)
        if message := self.unused(taken):
            yield Notice("unused-label-rule", message)
