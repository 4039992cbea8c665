"""What `rulegen verify` prints."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from rulegen.findings.verification import ExportStatus, Run, Verification
from rulegen.model import Record
from rulegen.model.documents import json_record
from rulegen.model.formats import EXPORTS, RULES, TREE
from rulegen.phrases import counted
from rulegen.render.terminal.layout import paragraphs
from rulegen.render.wording import printable, shown

_STATUS: dict[ExportStatus, str] = {
    "matches": "matches",
    "missing": "is missing",
    "stale": "is stale: it carries the fingerprint of another policy",
    "changed": "was changed: it is neither what training wrote nor what this policy exports",
}


def render_verification(result: Verification, folder: Path) -> str:
    return paragraphs(
        _identity(result),
        _exports(result, folder),
        _proof(result, folder),
        _conflict(result),
        ["Passed." if result.passed else "Failed."],
    )


def _answer(yes: bool) -> str:
    return "Yes." if yes else "No."


def _record(record: Record) -> str:
    return printable(json.dumps(json_record(record), ensure_ascii=False))


def _command(*words: object) -> str:
    return printable(shlex.join(["rulegen", *map(str, words)]))


def _identity(result: Verification) -> Iterator[str]:
    yield f"Fingerprint: {result.policy.fingerprint}"
    if not result.as_expected:
        yield f"  This is not the expected policy, {shown(result.expected)}."
    elif result.expected:
        yield "  This is the expected policy."
    if result.policy.standing == "edited":
        yield f"  {RULES} was edited after training."


def _exports(result: Verification, folder: Path) -> Iterator[str]:
    yield f"Do the exports match the policy? {_answer(result.exports_match)}"
    for name, status in result.exports.items():
        yield f"  {name} {_STATUS[status]}."
        if status != "matches":
            again = _command("export", folder, "--format", EXPORTS[name], "-o", folder / name)
            yield f"    To write it again: {again}{' --force' * (status == 'changed')}"
    for run in result.runs:
        yield from _run(run)
    if not result.runs:
        yield "  Judged by hashes and fingerprints; --data also runs rules.py and rules.sql."


def _run(run: Run) -> Iterator[str]:
    if run.error is not None:
        yield f"  Running {run.file} failed: {printable(run.error)}"
        return
    records = f"{counted(run.rows, 'row')} and {counted(run.edge_records, 'edge record')}"
    yield f"  Ran {run.file} on {records}: {counted(run.mismatches, 'mismatch', 'mismatches')}."
    if run.example:
        given, expected = shown(str(run.example.export)), shown(run.example.policy)
        yield f"    It says {given} where the policy says {expected}, on"
        yield f"    {_record(run.example.record)}"


def _proof(result: Verification, folder: Path) -> Iterator[str]:
    if result.equals_tree is None:
        yield "The policy was not compared with the tree (--exports-only)."
        return
    yield f"Does the policy equal the tree? {_answer(result.equals_tree)}"
    found = result.counterexample
    if found is None:
        yield "  Proved: both give the same verdict on every possible record."
    else:
        if result.policy.standing == "approximate":
            yield "  It makes no claim to: these rules were asked for as an approximation."
        yield f"  The policy says {shown(found.first)} and the tree says {shown(found.second)} on"
        yield f"  {_record(found.record)}"
        yield f"  To see where they differ: {_command('diff', folder / TREE, folder)}"
        if result.policy.standing == "edited":
            yield "  If the edit is meant, --exports-only checks all the rest."
    if overrides := len(result.policy.overrides):
        yield f"  This covers the learned rules, and leaves out {counted(overrides, 'override')}."
    if result.tree_changed:
        yield f"  But {TREE} was changed: it is not the tree that training wrote."


def _conflict(result: Verification) -> Iterator[str]:
    if found := result.conflict:
        earlier, later = (
            f"{printable(rule.id)} says {shown(rule.verdict)}"
            for rule in (found.earlier, found.later)
        )
        yield "The form is `standalone`, but not every rule is true alone."
        yield f"  {earlier} and {later} on"
        yield f"  {_record(found.record)}"
        yield "  Narrow one of the two rules, or set `form: ordered`."
