"""Writing where `-o` says, without destroying an input or a person's work."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

from rulegen.errors import InputError
from rulegen.model.formats import FILE_NAMES, RULES, TREE, WRITTEN_BY_US, has_checksum
from rulegen.phrases import listed
from rulegen.progress import log
from rulegen.store.atomic import (
    check_folder,
    check_reachable,
    encoded,
    move_into_place,
    replacing,
    staging_folder,
)
from rulegen.store.edits import (
    content_hash,
    file_hash,
    hash_file,
    hashes_written,
    is_untouched,
    recorded_hashes,
    text_of,
)

_POLICY = re.compile(r"^\W*format: *\W?rulegen/", re.MULTILINE)


def check_not_an_input(output: Path, sources: Iterable[object]) -> None:
    """A folder stands for the models in it. A source that is not a path is in memory, and safe."""
    check_reachable(output)
    given = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    inputs = [*given, *(folder / name for folder in given for name in (RULES, TREE))]
    if output.is_file() and any(path.is_file() and path.samefile(output) for path in inputs):
        raise InputError("The output would replace an input. Choose another with -o.", path=output)


def check_holds_no_policy(output: Path) -> None:
    """Refuse to write a table of results over a policy, an export or a file of a trained folder."""
    if not output.is_file():
        return
    with output.open(encoding="utf-8", errors="replace") as file:
        start = file.read(4096)
    is_trained = output.name in FILE_NAMES and recorded_hashes(output.parent)
    if is_trained or has_checksum(start) or _POLICY.search(start):
        problem = "This file is a policy, or was made from one. Choose another with -o."
        raise InputError(problem, path=output)


def write_file(
    path: str | Path, text: str, force: bool = False, trained: Collection[str] = ()
) -> None:
    """Without `force`, refuse to replace what a person wrote or changed.

    Text with no checksum, such as a picture or a user's template gives, has its hash kept beside
    it. The first time, it replaces any file but a policy or an edited one of ours. `trained` has
    the hashes of files that `train` wrote, by which their copies are known.
    """
    path = Path(path)
    with replacing(path) as staged:
        if not force and _would_lose_work(path, text) and file_hash(path) not in trained:
            raise _refusal([path])
        staged.write_bytes(encoded(text))
    # A link, such as /dev/stdout, may stand in a folder that is not for writing.
    if path.is_file() and not (path.is_symlink() or has_checksum(text)):
        hash_file(path).write_text(content_hash(text))


def _would_lose_work(path: Path, text: str) -> bool:
    if not path.is_file() or (there := text_of(path)) in ("", text) or is_untouched(path):
        return False
    return bool(
        has_checksum(text) or has_checksum(there) or hashes_written(path) or _POLICY.search(there)
    )


def _refusal(paths: Sequence[Path]) -> InputError:
    first, *others = paths
    more = f" The same goes for {listed([path.name for path in others], str)}." if others else ""
    return InputError(
        "Nothing shows that this file is as rulegen wrote it, so it may be edited or your own."
        f"{more} Move it away, or overwrite it with --force.",
        path=first,
    )


def replace_rule_files(folder: Path, files: Mapping[str, str], force: bool = False) -> int:
    """Write a file for each rule, and return how many files of an earlier export were removed.

    A rule that left the policy must not stay deployed, but one that a person tuned goes only by
    `force`. Files of other origin are left alone.
    """
    check_folder(folder, files, "This format writes a file for each rule. Give -o a folder.")
    changed = [
        folder / name for name, text in files.items() if _would_lose_work(folder / name, text)
    ]
    if changed and not force:
        raise _refusal(changed)
    with staging_folder(folder) as staging:
        for name, text in files.items():
            (staging / name).write_bytes(encoded(text))
        for name in files:
            move_into_place(staging / name, folder / name)
    others = (path for path in sorted(folder.glob("*.yml")) if path.name not in files)
    stale = [p for p in others if p.is_file() and text_of(p).startswith(WRITTEN_BY_US)]
    removed = [path for path in stale if force or is_untouched(path)]
    for path in removed:
        path.unlink()
    if kept := [path.name for path in stale if path.exists()]:
        log.warning(
            f"Left {listed(kept, str)} in {folder}: no rule of this policy, but perhaps edited. "
            "--force removes such files, unless you delete their first line."
        )
    return len(removed)
