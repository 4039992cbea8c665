"""The folder that `train` writes, and the hashes by which it knows its own files."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from rulegen.errors import InputError
from rulegen.model.formats import FILE_NAMES, RULES, SUMMARY
from rulegen.store.atomic import encoded, move_into_place, staging_folder


def content_hash(content: bytes | str) -> str:
    return hashlib.sha256(encoded(content) if isinstance(content, str) else content).hexdigest()


def file_hash(path: Path) -> str:
    return content_hash(path.read_bytes())


def recorded_hashes(folder: str | Path) -> dict[str, str]:
    """The SHA-256 of each file as it was written; empty if the folder has no summary of ours."""
    try:
        recorded = json.loads((Path(folder) / SUMMARY).read_bytes())["files"]
        return {name: str(recorded[name]) for name in FILE_NAMES if name in recorded}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def check_overwrite(folder: Path, force: bool) -> None:
    """Refuse to write over a policy that someone edited, or over files that were never ours."""
    if folder.exists() and not folder.is_dir():
        raise InputError("This is a file. Give a folder to write to.", path=folder)
    present = [folder / name for name in FILE_NAMES if (folder / name).exists()]
    for path in filter(Path.is_dir, present):
        raise InputError("A folder stands where this file belongs. Move it away.", path=path)
    if force or not present:
        return
    recorded = recorded_hashes(folder)
    if not recorded:
        raise InputError(
            f"No {SUMMARY} shows that rulegen wrote this file, so it may be edited or your own. "
            "Write to another folder, or overwrite it with --force.",
            path=present[0],
        )
    if folder / RULES in present and file_hash(folder / RULES) != recorded.get(RULES):
        raise InputError(
            "This policy was edited after it was written, and retraining would lose the edits. "
            "Write to another folder, or overwrite it with --force. Rules that should outlive "
            "retraining belong in a file given to --overrides.",
            path=folder / RULES,
        )


def write_folder(folder: Path, files: Mapping[str, str], force: bool = False) -> None:
    """Write all the files or none. Files of an earlier run that this one lacks are removed."""
    check_overwrite(folder, force)
    stale = [name for name in recorded_hashes(folder) if name not in files]
    with staging_folder(folder) as staging, staging_folder(folder) as earlier:
        for name, text in files.items():
            (staging / name).write_bytes(encoded(text))
            if (folder / name).exists():
                shutil.copy2(folder / name, earlier / name)
        try:
            for name in files:
                move_into_place(staging / name, folder / name)
        except BaseException:
            for name in files:
                if (earlier / name).exists():
                    (earlier / name).replace(folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
            raise
    for name in stale:
        (folder / name).unlink(missing_ok=True)
