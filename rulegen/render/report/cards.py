"""What each rule's card shows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rulegen.errors import InputError
from rulegen.findings.review import MAX_CARDS, Example, Examples
from rulegen.findings.scores import RuleScore, Scores
from rulegen.model import RuleSet
from rulegen.render.options import ExportOptions
from rulegen.render.targets.python import python_predicates
from rulegen.render.targets.sql import sql_predicates
from rulegen.render.wording import printable

DIALECTS = {
    "postgresql": "PostgreSQL",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "clickhouse": "ClickHouse",
    "spark": "Spark",
}


# A rule's code repeats the earlier rules that overlap it, so it can grow far beyond the policy.
_MOST_CODE = 2_000_000
_MOST_ITEMS_FOR_CODE = 5_000


@dataclass(frozen=True)
class Code:
    sql: Mapping[str, list[str]]
    """Each text, with the dialects that it is for."""
    python: str


@dataclass(frozen=True)
class Card:
    score: RuleScore
    training: RuleScore | None
    """Only for a rule that covers none of the scored rows."""
    examples: Mapping[str, Example]
    """By their headings."""
    code: Code | None


def cards(
    rules: RuleSet, scores: Scores, examples: Examples, in_training: Examples | None = None
) -> dict[str, Card]:
    """By rule id."""
    trained = rules.training if rules.training is not scores.tally else None
    training = Scores(rules, trained).rules if trained and trained.confusion else {}
    found = {}
    code = _code(rules)
    for rule in rules.rules[:MAX_CARDS]:
        score = scores.rules[rule.id]
        untested = not score.counts.covered
        real, kind = (in_training, " in training") if untested and in_training else (examples, "")
        shown = {
            f"A match{kind}": real.matches.get(rule.id),
            f"A false positive{kind}": real.false_positives.get(rule.id),
            "Nearest benign miss": examples.misses.get(rule.id),
        }
        found[rule.id] = Card(
            score,
            training.get(rule.id) if untested else None,
            {heading: example for heading, example in shown.items() if example},
            next(code, None),
        )
    return found


def _code(rules: RuleSet) -> Iterator[Code]:
    """Rule by rule, until the page has as much as it can bear."""
    if any(rule.items > _MOST_ITEMS_FOR_CODE for rule in rules.rules):
        return
    predicates, size = {dialect: _sql(rules, dialect) for dialect in DIALECTS}, 0
    for python in python_predicates(rules):
        sql: dict[str, list[str]] = {}
        for dialect, texts in predicates.items():
            sql.setdefault(next(texts), []).append(dialect)
        if (size := size + len(python) + sum(map(len, sql))) > _MOST_CODE:
            return
        yield Code(sql, python)


def _sql(rules: RuleSet, dialect: str) -> Iterator[str]:
    """Each predicate or, if it cannot be copied from a page exactly, a comment that says why."""
    predicates = None
    for _ in rules.rules:
        try:
            predicates = predicates or sql_predicates(rules, ExportOptions(dialect, typed=True))
            sql = next(predicates)
        except InputError as refusal:
            sql = f"-- {printable(str(refusal))}"
        yield sql if sql.isprintable() else "-- It holds characters that a page cannot show."
