"""The data files in a folder, each with the columns that only its place there gives it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from rulegen.errors import InputError
from rulegen.model.formats import FILE_NAMES, RULES
from rulegen.table.io.streams import is_data

Partition = tuple[tuple[str, str | None], ...]
"""The name and the value of each column that a table is partitioned by."""

_EXPORT_IT = "Export its rows as Parquet files first."


def data_files(
    folder: Path, partition: Partition = (), seen: set[Path] | None = None
) -> Iterator[tuple[Path, Partition]]:
    """To any depth, in name order, and each once however many links lead to it."""
    seen = {folder.resolve()} if seen is None else seen
    if (folder / "_delta_log").is_dir():
        yield from ((path, partition + own) for path, own in _live_in_delta(folder))
        return
    if (folder / ".hoodie").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        problem = "The files of an Iceberg or Hudi table also hold rows that were deleted."
        raise InputError(f"{problem} {_EXPORT_IT}", path=folder)
    ours = FILE_NAMES if (folder / RULES).is_file() else ()
    for path in sorted(folder.iterdir()):
        if not is_data(Path(path.name)) or path.name in ours:
            continue
        if not path.exists():
            raise InputError("The link leads to no file. Mend or remove it.", path=path)
        if (real := path.resolve()) not in seen:
            seen.add(real)
            if path.is_dir():
                yield from data_files(path, partition + _hive_partition(path.name), seen)
            elif path.is_file() and path.stat().st_size:
                yield path, partition


def _hive_partition(folder_name: str) -> Partition:
    name, is_pair, value = map(unquote, folder_name.partition("="))
    is_null = value == "__HIVE_DEFAULT_PARTITION__"
    return ((name, None if is_null else value),) if name and is_pair else ()


def _live_in_delta(folder: Path) -> Iterator[tuple[Path, Partition]]:
    """The files that the table's log has added and not removed."""
    live: dict[str, dict[str, Any]] = {}
    settings = {}
    try:
        for action in _delta_actions(folder / "_delta_log"):
            if added := action.get("add"):
                live[unquote(added["path"])] = added
            elif removed := action.get("remove"):
                live.pop(unquote(removed["path"]), None)
            elif described := action.get("metaData"):
                settings = _mapping(described.get("configuration"))
    except (ValueError, KeyError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"Its Delta log cannot be read: {error}. {_EXPORT_IT}", path=folder
        ) from error
    if settings.get("delta.columnMapping.mode", "none") != "none":
        raise InputError(f"This Delta table maps its columns to others. {_EXPORT_IT}", path=folder)
    for name, added in sorted(live.items()):
        if added.get("deletionVector"):
            raise InputError(f"This Delta table has deletion vectors. {_EXPORT_IT}", path=folder)
        if not (folder / name).is_file():
            raise InputError(f"Its Delta log lists {name!r}, which is not there.", path=folder)
        yield folder / name, tuple(_mapping(added.get("partitionValues")).items())


def _delta_actions(log: Path) -> Iterator[dict[str, Any]]:
    """From the first commit or, if that is gone, from the latest checkpoint."""
    commits = {int(p.stem): p for p in log.glob("*.json") if p.stem.isdigit()}
    pattern = re.compile(r"(\d+)\.checkpoint(\.\d+\.\d+)?\.parquet")
    checkpoints = [(int(m[1]), p) for p in log.iterdir() if (m := pattern.fullmatch(p.name))]
    latest = -1 if 0 in commits else max((version for version, _ in checkpoints), default=-1)
    for path in (path for version, path in checkpoints if version == latest):
        for action in pl.read_parquet(path, glob=False).iter_rows(named=True):
            if action.get("sidecar"):
                raise ValueError("its checkpoint has sidecar files")
            yield action | {"remove": None}
    for version in range(latest + 1, max([latest, 0, *commits]) + 1):
        if version not in commits:
            raise ValueError(f"it lacks commit {version}")
        actions = [json.loads(line) for line in commits[version].read_bytes().splitlines() if line]
        yield from sorted(actions, key=lambda action: "add" in action)  # a file may be added again


def _mapping(entries: Any) -> dict[str, Any]:
    """Parquet may hold a map as a list of entries."""
    if isinstance(entries, list):
        return {entry["key"]: entry["value"] for entry in entries}
    return dict(entries or {})
