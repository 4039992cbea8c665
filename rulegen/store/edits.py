"""Telling the files that rulegen wrote from those that a person wrote or changed."""

import hashlib
import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from rulegen.model.formats import FILE_NAMES, RULES, SUMMARY, is_as_written
from rulegen.store.atomic import encoded

UNFINISHED = ".rulegen-train-"
"""How the name of a run's staging folder starts. One that is left shows that the run was killed."""
EARLIER = "earlier"
"""The folder in it that has copies of the files which the run replaces."""


def content_hash(content: bytes | str) -> str:
    return hashlib.sha256(encoded(content) if isinstance(content, str) else content).hexdigest()


def file_hash(path: Path) -> str:
    return content_hash(path.read_bytes())


def recorded_hashes(folder: str | PathLike[str]) -> dict[str, str]:
    """The SHA-256 of each file as it was written; empty if the folder has no summary of ours."""
    try:
        recorded = json.loads((Path(folder) / SUMMARY).read_bytes())["files"]
        return {name: str(recorded[name]) for name in FILE_NAMES if name in recorded}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def unfinished_runs(folder: Path) -> list[Path]:
    return list(folder.glob(f"{UNFINISHED}*"))


def hashes_written(path: Path) -> set[str]:
    """What we have put at this path. A killed run has both summaries in its staging folder."""
    staged = (own for run in unfinished_runs(path.parent) for own in (run, run / EARLIER))
    records = map(recorded_hashes, (path.parent, *staged))
    hashes = {recorded[path.name] for recorded in records if path.name in recorded}
    return hashes | {text_of(hash_file(path))} if hash_file(path).is_file() else hashes


def hash_file(path: Path) -> Path:
    """Where the hash is kept of a file that has no place for a checksum, such as a picture."""
    return path.with_name(f".{path.name}.sha256")


def summary_checksum(summary: Mapping[str, Any]) -> str:
    return content_hash(json.dumps({**summary, "checksum": None}))[:12]


def text_of(path: Path) -> str:
    """With the line ends that we write, since a checkout on Windows is no edit."""
    return path.read_bytes().replace(b"\r\n", b"\n").decode(errors="replace")


def is_untouched(path: Path) -> bool:
    """Whether the file is as `train` or `export` left it."""
    text, written = text_of(path), hashes_written(path)
    if not written.isdisjoint((file_hash(path), content_hash(text))):
        return True
    # An edited policy that was exported over the trained one still holds a person's work.
    return is_as_written(text) and not (path.name == RULES and written)
