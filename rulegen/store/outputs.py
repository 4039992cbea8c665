"""Writing where `-o` says, without destroying an input or somebody else's file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from rulegen.errors import InputError
from rulegen.model.formats import RULES, TREE, WRITTEN_BY_US
from rulegen.store.atomic import encoded, move_into_place, staging_folder


def check_not_an_input(output: Path, sources: Iterable[object]) -> None:
    """A folder stands for the models in it. A source that is not a path is in memory, and safe."""
    given = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    inputs = [*given, *(folder / name for folder in given for name in (RULES, TREE))]
    if output.is_file() and any(path.is_file() and path.samefile(output) for path in inputs):
        raise InputError("The output would replace an input. Choose another with -o.", path=output)


def replace_rule_files(folder: Path, files: Mapping[str, str]) -> int:
    """Write a file for each rule, and return how many files of an earlier export were removed.

    A rule that left the policy must not stay deployed. Files of other origin are left alone.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError("This format writes a file for each rule. Give -o a folder.", path=folder)
    ours = {path.name for path in folder.glob("*.yml") if _written_by_us(path)}
    for name in files.keys() - ours:
        if (folder / name).exists():
            problem = "Since rulegen did not write this file, it will not replace it. Move it away."
            raise InputError(problem, path=folder / name)
    with staging_folder(folder) as staging:
        for name, text in files.items():
            (staging / name).write_bytes(encoded(text))
        for name in files:
            move_into_place(staging / name, folder / name)
    stale = ours - files.keys()
    for name in stale:
        (folder / name).unlink()
    return len(stale)


def _written_by_us(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(WRITTEN_BY_US.encode())
