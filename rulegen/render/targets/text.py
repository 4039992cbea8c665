"""`rules.txt` and the indented tree: a model as an auditor reads it."""

import re
from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import Any

from rulegen.findings.ports import wide_port_range
from rulegen.model import Condition, Model, Range, RuleSet, Tree
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.outline import Row, outline
from rulegen.render.wording import Wording, bounds, claim

_WIDTH = 92
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"')


def render_text(ruleset: RuleSet, options: ExportOptions) -> str:
    wording = Wording(ruleset.schema, options.field_map)
    return fill(
        "rules.txt.j2",
        policy=ruleset,
        claim=claim(ruleset),
        wrapped=_wrapped,
        wide_port_range=wide_port_range,
        **_notes(ruleset, wording),
    )


def render_text_tree(tree: Tree, options: ExportOptions) -> str:
    wording = Wording(tree.schema, options.field_map)
    root, *rows = outline(tree, wording)
    return fill("tree.txt.j2", tree=tree, root=root, rows=_indented(rows), **_notes(tree, wording))


def _notes(model: Model, wording: Wording) -> dict[str, Any]:
    """The notes under the rules: stand-ins for missing values, and what each `=` runs as."""
    return {
        "wording": wording,
        "schema": model.schema,
        "where": wording.where(),
        "tested": model.used_features,
        "stand_ins": [feature for feature in model.used_features if feature.stand_in is not None],
        "equalities": dict.fromkeys(_equalities(model.conditions, wording)),
    }


def _equalities(conditions: Iterable[Condition], wording: Wording) -> Iterator[str]:
    for condition in conditions:
        if isinstance(condition, Range) and (whole := wording.single_whole(condition)) is not None:
            name = wording.name(condition.feature)
            yield f"{name} = {whole}, which runs as {bounds(name, condition)}"


def _wrapped(condition: str) -> list[str]:
    """A long list of categories over several lines. A quoted value is never broken."""
    if len(condition) <= _WIDTH:
        return [condition]
    glued = _QUOTED.sub(lambda value: value[0].replace(" ", "\0"), condition)
    lines = wrap(glued, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _indented(rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
    guides: list[str] = []
    for row in rows:
        del guides[row.depth - 1 :]
        yield "".join(guides) + ("`-- " if row.last else "|-- "), row
        guides.append("    " if row.last else "|   ")
