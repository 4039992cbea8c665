"""Writing the folder that `train` makes."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from rulegen.errors import InputError
from rulegen.model.formats import FILE_NAMES, RULES, SUMMARY
from rulegen.phrases import listed
from rulegen.store.atomic import check_folder, encoded, move_into_place, staging_folder
from rulegen.store.edits import (
    EARLIER,
    UNFINISHED,
    hashes_written,
    is_untouched,
    recorded_hashes,
    summary_checksum,
    unfinished_runs,
)


def check_overwrite(folder: Path, force: bool) -> None:
    """Refuse to write over a file that someone edited, or that was never ours."""
    check_folder(folder, FILE_NAMES, "This is a file. Give a folder to write to.")
    present = [folder / name for name in FILE_NAMES if (folder / name).exists()]
    if force or not (theirs := [path for path in present if not _is_ours(path)]):
        return
    first, *others = theirs
    if not (hashes_written(first) or (first.name == SUMMARY and recorded_hashes(folder))):
        problem = f"No {SUMMARY} shows that rulegen wrote this file, so it may be your own."
    else:
        problem = "This file was edited after it was written, and retraining would lose the edits."
    if others:
        problem += f" The same goes for {listed([path.name for path in others], str)}."
    problem += " Write to another folder, or overwrite with --force."
    if first.name == RULES:
        problem += " Rules that should outlive retraining belong in a file given to --overrides."
    raise InputError(problem, path=first)


def _is_ours(path: Path) -> bool:
    if path.name == SUMMARY:
        if not recorded_hashes(path.parent):
            return False
        summary = json.loads(path.read_bytes())
        return summary.get("checksum") in (None, summary_checksum(summary))  # 0.1.0 wrote none
    return is_untouched(path) and (path.name != RULES or bool(hashes_written(path)))


def write_folder(folder: Path, files: Mapping[str, str], force: bool = False) -> None:
    """Write all the files or none. Files of an earlier run that this one lacks are removed.

    The earlier files go before the policy is replaced, and the new ones come after. So a run that
    is killed halfway leaves a whole policy, and beside it only files of the same run.
    """
    check_overwrite(folder, force)
    stale = [n for n in FILE_NAMES if n not in files and hashes_written(folder / n)]
    names = sorted([*files, *stale], key=lambda name: (name != RULES, name == SUMMARY))
    killed = unfinished_runs(folder)
    with staging_folder(folder, UNFINISHED) as staging:
        (earlier := staging / EARLIER).mkdir()
        for name, text in files.items():
            (staging / name).write_bytes(encoded(text))
        for name in names:
            if (folder / name).exists():
                shutil.copy2(folder / name, earlier / name)
                if name in files:
                    shutil.copymode(folder / name, staging / name)
        try:
            for name in names:
                if name != RULES or name in stale:
                    (folder / name).unlink(missing_ok=True)
            for name in names:
                if name in files:
                    move_into_place(staging / name, folder / name)
        except BaseException:
            for name in names:
                if (earlier / name).exists():
                    (earlier / name).replace(folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
            raise
    for leftover in killed:
        shutil.rmtree(leftover, ignore_errors=True)
