"""`--where` in the commands that only look at some rows: it must not change their verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from rulegen.model import RuleSet, Tree
from rulegen.table.where import parse_tests

Model = TypeVar("Model", bound=RuleSet | Tree)


def for_picked_rows(model: Model, where: Sequence[str]) -> Model:
    """The model's own `where` stays, except on the columns that this one names."""
    schema = model.schema
    named = {schema.find(test.name) for test in parse_tests(where)}
    kept = tuple(test for test in schema.where if schema.by_name[test.feature] not in named)
    return replace(model, schema=replace(schema, where=kept))
