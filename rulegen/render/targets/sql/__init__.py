"""A policy as one SQL query, or each of its rules as a predicate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rulegen.errors import InputError
from rulegen.model import Categories, RuleSet
from rulegen.progress import log
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.targets.spelling import name_clash
from rulegen.render.targets.sql.dialects import DIALECTS, PORTABLE, Dialect, dialect_named
from rulegen.render.targets.sql.macros import macros
from rulegen.render.targets.sql.writer import InlineWriter, Writer, commented, reads_text
from rulegen.render.wording import claim, shown


def render_sql(ruleset: RuleSet, options: ExportOptions) -> str:
    dialect = dialect_named(options.dialect)
    _check_names(ruleset, options, dialect)
    _check_texts(ruleset, options, dialect)
    header = {
        "policy": ruleset,
        "claim": claim(ruleset),
        "dialect": dialect,
        "sql": macros(dialect),
        "commented": commented,
    }
    if options.predicates:
        if options.view is not None:
            raise InputError("--view wraps the whole query, so it cannot go with --predicates.")
        return fill("predicates.sql.j2", **header, writer=_predicate_writer(ruleset, options))
    columns = map(options.field_name, ruleset.schema.features)
    return fill(
        "rules.sql.j2",
        **header,
        writer=Writer(ruleset, options, qualifier="f."),
        table=dialect.table(options.table),
        view=None if options.view is None else dialect.table(options.view),
        table_has_rule="rule" in (*columns, ruleset.schema.label),
    )


def sql_predicate(ruleset: RuleSet, position: int, options: ExportOptions) -> str:
    """One rule as an expression for a WHERE: on one line, never NULL, and safe alone."""
    rivals = ruleset.exceptions(position)
    needed = replace(ruleset, rules=(*rivals, ruleset.rules[position]))
    return _predicate_writer(needed, options).predicate(len(rivals))


def sql_filters(options: ExportOptions) -> dict[str, Callable[[Any], str]]:
    """Our quoting, for users' templates."""
    dialect = dialect_named(options.dialect)
    return {"sql_name": dialect.name, "sql_string": dialect.string, "sql_number": dialect.number}


def _predicate_writer(ruleset: RuleSet, options: ExportOptions) -> Writer:
    # Without the table's name before it, SQLite takes a misspelt "column" for a string.
    qualifier = f"{PORTABLE.table(options.table)}." if options.dialect is None else ""
    # Reading text takes too much SQL in SQLite to repeat at each test.
    once = options.dialect in (None, "sqlite") and reads_text(ruleset.schema, options)
    return (Writer if once else InlineWriter)(ruleset, options, qualifier)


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
                dialect.strings(condition.values if isinstance(condition, Categories) else ())
        except InputError as refusal:
            raise InputError(f"Rule {shown(rule.id)} cannot be exported: {refusal}") from refusal
