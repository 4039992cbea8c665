"""Why each row gets its verdict."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from rulegen.errors import InputError, bad_option
from rulegen.findings.explanation import Explanation, Explanations
from rulegen.model import RuleSet
from rulegen.phrases import counted
from rulegen.pipeline.command import FilePaths, Texts, as_texts, picked
from rulegen.pipeline.policy import ModelSource, as_rules, for_picked_rows
from rulegen.progress import log, step
from rulegen.render.wording import Wording
from rulegen.scoring.nearest import nearest_rules
from rulegen.table import Batch, Data, ReadOptions, read_batches


def explain(
    model: ModelSource,
    data: Data,
    *,
    keep: Texts = (),
    limit: int = 10_000,
    overrides: FilePaths = (),
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
) -> Explanations:
    """For each row that `where` picks: the rule that decided it, or the one that nearly did.

    Picking rows must not change their verdicts, so the policy's own `where` stays, except on the
    columns that this one names.
    """
    reading, keep = picked(ReadOptions, locals()), as_texts(keep)
    if limit < 1:
        raise bad_option("limit", "1 or more", limit)
    policy = for_picked_rows(as_rules(model, overrides), reading.where)
    step("Reading the rows")
    rows: list[Explanation] = []
    schema, features = policy.schema, policy.used_features
    for batch in read_batches(data, schema, features, reading, keep=keep, may_exclude_all=True):
        rows += _explained(policy, batch, limit + 1 - len(rows))
        if len(rows) > limit:
            shown = counted(limit, "row")
            log.warning(f"Stopped after {shown}. Pick rows with --where, or raise --limit.")
            break
    if not rows:
        raise InputError("The table has no rows.")
    worded = cache(Wording(policy.schema, stand_ins=False).condition)
    return Explanations(policy, tuple(rows[:limit]), worded)


def _explained(policy: RuleSet, batch: Batch, most: int) -> Iterator[Explanation]:
    rows, alerting = batch.rows.take(slice(most)), policy.alerting
    first, included = policy.decide(rows), rows.meeting(policy.schema.where)
    first_alerting = replace(policy, rules=alerting).decide(rows)
    nearest = nearest_rules(alerting, rows)
    rules, others = (*policy.rules, None), (*alerting, None)
    for row in range(rows.size):
        rule, other = rules[first[row]], others[first_alerting[row]]
        yield Explanation(
            file=batch.source,
            line=int(batch.places[row]),
            record=rows.record(row),
            kept={name: cells[row] for name, cells in batch.kept.items()},
            verdict=rule.verdict if rule else policy.default,
            rule=rule,
            excluded=not included[row],
            instead_of=None if other is rule else other,
            nearest=others[nearest[row]] if included[row] and other is None else None,
        )
