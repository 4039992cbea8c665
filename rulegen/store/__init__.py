"""Models on disk: reading `rules.yaml` and `tree.json` strictly, and writing without loss."""

from pathlib import Path

from rulegen.model import Model
from rulegen.store.atomic import replacing
from rulegen.store.edits import content_hash, file_hash, recorded_hashes, summary_checksum
from rulegen.store.entry import read_text
from rulegen.store.folder import check_overwrite, write_folder
from rulegen.store.outputs import (
    check_holds_no_policy,
    check_not_an_input,
    replace_rule_files,
    write_file,
)
from rulegen.store.overrides import Overrides
from rulegen.store.rules_file import load_rules
from rulegen.store.tree_file import load_tree

__all__ = [
    "Overrides",
    "check_holds_no_policy",
    "check_not_an_input",
    "check_overwrite",
    "content_hash",
    "file_hash",
    "load_model",
    "load_rules",
    "load_tree",
    "read_text",
    "recorded_hashes",
    "replace_rule_files",
    "replacing",
    "summary_checksum",
    "write_file",
    "write_folder",
]


def load_model(path: str | Path) -> Model:
    """A `.json` file is a tree; any other file, or a folder's `rules.yaml`, is a policy."""
    return load_tree(path) if Path(path).suffix.lower() == ".json" else load_rules(path)
