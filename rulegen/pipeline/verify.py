"""Auditing a folder: do its exports match its policy, and does the policy equal its tree?"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegen import store
from rulegen.errors import InputError
from rulegen.findings.verification import ExportStatus, Run, Verification
from rulegen.model import RuleSet, Tree
from rulegen.model.formats import EXPORTS, REPORT, RULES, TREE
from rulegen.pipeline.command import FilePath, Texts, picked
from rulegen.pipeline.policy import warn_of_dead_rules
from rulegen.progress import log, step
from rulegen.render import render
from rulegen.verify import conflict, counterexample
from rulegen.verify.shipped import run_exports

if TYPE_CHECKING:
    from rulegen.table import Data


def verify(
    folder: FilePath,
    data: Data | None = None,
    *,
    expect: str | None = None,
    exports_only: bool = False,
    encoding: str | None = None,
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
) -> Verification:
    """Check a folder that `train` wrote. Only with `data` is any code in it run.

    With `exports_only`, the policy need not equal its tree, so an edited one can pass.
    """
    options, folder = dict(locals()), Path(folder)
    needed = (RULES,) if exports_only else (RULES, TREE)
    if not all((folder / name).is_file() for name in needed):
        raise InputError(
            f"This is not a folder with {' and '.join(needed)}. Give one that `train` wrote; "
            "`rulegen diff` compares two single files.",
            path=folder,
        )
    policy, recorded = store.load_rules(folder), store.recorded_hashes(folder)
    # Training leaves out an export that cannot say the rules exactly.
    due = [name for name in EXPORTS if not recorded or name in recorded or (folder / name).exists()]
    if exports_only and store.file_hash(folder / RULES) != recorded.get(RULES):
        recorded = {}  # an id or a note may have changed, which the fingerprint does not show
    found = Verification(
        policy=policy,
        expected=None if expect is None else expect.strip().lower(),
        exports={name: _export_status(folder / name, policy, recorded) for name in due},
        runs=() if data is None else _run_exports(folder, policy, data, options),
        exports_only=exports_only,
    )
    if policy.standing in ("edited", "unproved") or policy.overrides:
        warn_of_dead_rules(policy, thoroughly=True)
    if exports_only:
        return found
    _warn_of_report(folder / REPORT, policy, recorded)
    step("Proving the rules equal to the tree")
    learned, tree = policy.learned(), store.load_tree(folder)
    return replace(
        found,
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
    from rulegen.render.targets.json import render_tree_json

    # A new layout, or other line ends, leave it the same tree.
    return store.content_hash(render_tree_json(tree)) != recorded[TREE]


def _warn_of_report(path: Path, policy: RuleSet, recorded: dict[str, str]) -> None:
    """Only a warning: the report gives no verdicts, and the policy alone cannot remake it."""
    if not path.is_file():
        return
    if policy.fingerprint.encode() not in path.read_bytes():
        log.warning("%s describes another policy than %s.", path, RULES)
    elif recorded.get(path.name) not in (None, store.file_hash(path)):
        log.warning("%s is not the report that training wrote.", path)


def _run_exports(
    folder: Path, policy: RuleSet, data: Data, options: Mapping[str, Any]
) -> tuple[Run, ...]:
    from rulegen.table import ReadOptions, read_batches

    step("Running rules.py and rules.sql")
    batches = read_batches(data, policy.schema, policy.used_features, picked(ReadOptions, options))
    return run_exports(folder, policy, (batch.rows for batch in batches))
