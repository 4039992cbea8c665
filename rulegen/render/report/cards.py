"""What each rule's card shows."""

from collections.abc import Mapping
from dataclasses import dataclass

from rulegen.errors import InputError
from rulegen.findings.review import MAX_CARDS, Example, Examples
from rulegen.findings.scores import RuleScore, Scores
from rulegen.model import RuleSet
from rulegen.render.options import ExportOptions
from rulegen.render.targets.python import python_predicates
from rulegen.render.targets.sql import sql_predicate
from rulegen.render.wording import printable

DIALECTS = {
    "postgresql": "PostgreSQL",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "clickhouse": "ClickHouse",
    "spark": "Spark",
}


@dataclass(frozen=True)
class Card:
    score: RuleScore
    training: RuleScore | None
    """Only for a rule that covers none of the scored rows."""
    examples: Mapping[str, Example]
    """By their headings."""
    sql: Mapping[str, list[str]]
    """Each text, with the dialects that it is for."""
    python: str


def cards(
    rules: RuleSet, scores: Scores, examples: Examples, in_training: Examples | None = None
) -> dict[str, Card]:
    """By rule id."""
    trained = rules.training if rules.training is not scores.tally else None
    training = Scores(rules, trained).rules if trained and trained.confusion else {}
    found = {}
    functions = python_predicates(rules)
    for position, rule in enumerate(rules.rules[:MAX_CARDS]):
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
            _sql_by_dialect(rules, position),
            next(functions),
        )
    return found


def _sql_by_dialect(rules: RuleSet, position: int) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for dialect in DIALECTS:
        texts.setdefault(_sql(rules, position, dialect), []).append(dialect)
    return texts


def _sql(rules: RuleSet, position: int, dialect: str) -> str:
    """The predicate or, if it cannot be copied from a page exactly, a comment that says why."""
    try:
        sql = sql_predicate(rules, position, ExportOptions(dialect, typed=True))
    except InputError as refusal:
        return f"-- {printable(str(refusal))}"
    if not sql.replace("\n", "").isprintable():
        return "-- It holds characters that a page cannot show. Use rulegen export --predicates."
    return sql
