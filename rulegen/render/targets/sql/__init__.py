"""A policy as one SQL query, for verdicts or for alerts, or each of its rules as a predicate."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from rulegen.errors import InputError
from rulegen.model import Categories, RuleSet, Suffixes
from rulegen.model.ruleset import check_benign
from rulegen.progress import log
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.targets.spelling import name_clash
from rulegen.render.targets.sql.alerts import alert_context
from rulegen.render.targets.sql.dialects import DIALECTS, PORTABLE, Dialect, dialect_named
from rulegen.render.targets.sql.macros import indented, macros
from rulegen.render.targets.sql.writer import Writer
from rulegen.render.wording import claim, shown


def render_sql(ruleset: RuleSet, options: ExportOptions) -> str:
    dialect = dialect_named(options.dialect)
    _check_names(ruleset, options, dialect)
    _check_texts(ruleset, options, dialect)
    context = {
        "policy": ruleset,
        "claim": claim(ruleset),
        "dialect": dialect,
        "sql": macros(dialect),
        "commented": _commented,
        "indented": indented,
        "options": options,
    }
    if options.predicates:
        if options.view is not None:
            raise InputError("--view wraps the whole query, so it cannot go with --predicates.")
        if options.alerts:
            raise InputError("--alerts counts many rows, so it cannot go with --predicates.")
        return fill("predicates.sql.j2", **context, writer=_predicate_writer(ruleset, options))
    writer = Writer(ruleset, options, qualifier="" if options.dialect == "duckdb" else "f.")
    context["view"] = None if options.view is None else dialect.table(options.view)
    if options.alerts:
        check_benign(ruleset, "--alerts")
        context |= alert_context(writer, dialect)
    else:
        context["columns"] = writer.columns
    template = "alerts.sql.j2" if options.alerts else "rules.sql.j2"
    return fill(template, **context, writer=writer, table=dialect.table(options.table))


def sql_predicates(ruleset: RuleSet, options: ExportOptions) -> Iterator[str]:
    """Each rule as an expression for a WHERE: on one line, never NULL, and safe alone."""
    return map(_predicate_writer(ruleset, options).predicate, range(len(ruleset.rules)))


def sql_filters(options: ExportOptions) -> dict[str, Callable[[Any], str]]:
    """Our quoting, for users' templates."""
    dialect = dialect_named(options.dialect)
    return {"sql_name": dialect.name, "sql_string": dialect.string, "sql_number": dialect.number}


def _predicate_writer(ruleset: RuleSet, options: ExportOptions) -> Writer:
    # Without the table's name before it, SQLite takes a misspelt "column" for a string.
    qualifier = f"{PORTABLE.table(options.table)}." if options.dialect is None else ""
    return Writer(ruleset, replace(options, predicates=True), qualifier)


def _commented(text: str) -> str:
    """A user's text, safe in a comment, even from the ${...} that Spark would replace there."""
    return shown(text).replace("${", "$\\{")


def _check_names(ruleset: RuleSet, options: ExportOptions, dialect: Dialect) -> None:
    if clash := name_clash(ruleset, options, dialect.column_key):
        raise InputError(f"{clash} are one column in {dialect.engines}. Use --field-map.")
    postgresql = DIALECTS["postgresql"]
    if dialect is PORTABLE and (clash := name_clash(ruleset, options, postgresql.column_key)):
        log.warning("%s are one column in PostgreSQL, which cuts names at 63 bytes.", clash)


def _check_texts(ruleset: RuleSet, options: ExportOptions, dialect: Dialect) -> None:
    """Quote each rule's own text ahead of the rest, so that a refusal can name the rule."""
    for rule in ruleset.rules:
        try:
            dialect.strings((rule.id, rule.verdict))
            for condition in rule.conditions:
                dialect.name(options.field_name(ruleset.schema.by_name[condition.feature]))
                dialect.strings(
                    condition.values if isinstance(condition, Categories | Suffixes) else ()
                )
        except InputError as refusal:
            raise InputError(f"Rule {shown(rule.id)} cannot be exported: {refusal}") from refusal
