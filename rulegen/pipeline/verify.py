"""Auditing a folder: do its exports match its policy, and does the policy equal its tree?"""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rulegen import store
from rulegen.errors import InputError
from rulegen.model import RuleSet, Tree
from rulegen.progress import log, step
from rulegen.render import render
from rulegen.store.folder import EXPORTS, REPORT, RULES, TREE
from rulegen.verify import Conflict, Counterexample, conflict, counterexample
from rulegen.verify.records import json_record
from rulegen.verify.shipped import Run, run_exports

if TYPE_CHECKING:
    from rulegen.table import Data, ReadOptions

ExportStatus = Literal["matches", "missing", "stale", "changed"]


@dataclass(frozen=True)
class Verification:
    policy: RuleSet
    expected: str | None
    exports: dict[str, ExportStatus]
    runs: tuple[Run, ...]
    """Empty unless data was given."""
    tree_changed: bool
    """`tree.json` is no longer the tree that training wrote."""
    counterexample: Counterexample | None
    """A record with the verdict of the learned rules first, and the tree's second."""
    conflict: Conflict | None
    """Where rules that call themselves standalone depend on their order."""

    @property
    def as_expected(self) -> bool:
        return self.expected in (None, self.policy.fingerprint)

    @property
    def exports_match(self) -> bool:
        unchanged = all(status == "matches" for status in self.exports.values())
        return unchanged and all(run.passed for run in self.runs)

    @property
    def equals_tree(self) -> bool:
        return self.counterexample is None

    @property
    def passed(self) -> bool:
        """Approximate rules, as they were written, never claimed to equal the tree."""
        as_claimed = self.equals_tree or self.policy.standing == "approximate"
        sound = as_claimed and not self.tree_changed and self.conflict is None
        return sound and self.as_expected and self.exports_match

    def to_dict(self) -> dict[str, Any]:
        """What `rulegen verify --json` prints."""
        found, overlap = self.counterexample, self.conflict
        return {
            "passed": self.passed,
            "fingerprint": self.policy.fingerprint,
            "expected_fingerprint": self.expected,
            "standing": self.policy.standing,
            "exports_match": self.exports_match,
            "exports": self.exports,
            "runs": [asdict(run) for run in self.runs],
            "equals_tree": self.equals_tree,
            "tree_changed": self.tree_changed,
            "overrides": [rule.id for rule in self.policy.rules if rule.override],
            "counterexample": found
            and {"record": json_record(found.record), "policy": found.first, "tree": found.second},
            "conflict": overlap
            and {
                "rules": [overlap.earlier.id, overlap.later.id],
                "record": json_record(overlap.record),
            },
        }


def verify(
    folder: str | PathLike[str],
    data: Data | None = None,
    *,
    expect: str | None = None,
    reading: ReadOptions | None = None,
) -> Verification:
    """Check a folder that `train` wrote. Only with `data` is any code in it run."""
    folder = Path(folder)
    if not (folder / RULES).is_file() or not (folder / TREE).is_file():
        raise InputError(
            f"this is not a folder with both {RULES} and {TREE}. Give one that `train` wrote; "
            "`rulegen diff` compares two single files.",
            path=folder,
        )
    policy, tree = store.load_rules(folder), store.load_tree(folder)
    recorded = store.recorded_hashes(folder)
    _warn_of_report(folder / REPORT, policy, recorded)
    runs = () if data is None else _run_exports(folder, policy, data, reading)
    step("Proving the rules equal to the tree")
    learned = policy.learned()
    return Verification(
        policy=policy,
        expected=None if expect is None else expect.strip().lower(),
        exports={name: _export_status(folder / name, policy, recorded) for name in EXPORTS},
        runs=runs,
        tree_changed=_tree_changed(folder / TREE, tree, recorded),
        counterexample=counterexample(learned, tree),
        conflict=conflict(learned) if policy.form == "standalone" else None,
    )


def _export_status(path: Path, policy: RuleSet, recorded: dict[str, str]) -> ExportStatus:
    if not path.is_file():
        return "missing"
    text = path.read_text(encoding="utf-8", errors="replace")
    carried = re.search(r"Fingerprint: ([0-9a-f]+)$", text, re.MULTILINE)
    if carried and carried[1] != policy.fingerprint:
        return "stale"
    as_written = carried and store.file_hash(path) == recorded.get(path.name)
    return "matches" if as_written or text == render(policy, EXPORTS[path.name]) else "changed"


def _tree_changed(path: Path, tree: Tree, recorded: dict[str, str]) -> bool:
    if recorded.get(TREE) in (None, store.file_hash(path)):
        return False
    from rulegen.render.json import render_tree_json

    # A new layout, or other line ends, leave it the same tree.
    return store.content_hash(render_tree_json(tree).encode()) != recorded[TREE]


def _warn_of_report(path: Path, policy: RuleSet, recorded: dict[str, str]) -> None:
    """Only a warning: the report gives no verdicts, and the policy alone cannot remake it."""
    if not path.is_file():
        return
    if policy.fingerprint.encode() not in path.read_bytes():
        log.warning("%s describes another policy than %s.", path, RULES)
    elif recorded.get(path.name) not in (None, store.file_hash(path)):
        log.warning("%s is not the report that training wrote.", path)


def _run_exports(
    folder: Path, policy: RuleSet, data: Data, reading: ReadOptions | None
) -> tuple[Run, ...]:
    from rulegen.table import ReadOptions, read_batches

    step("Running rules.py and rules.sql")
    batches = read_batches(data, policy.schema, policy.used_features, reading or ReadOptions())
    return run_exports(folder, policy, (batch.rows for batch in batches))
