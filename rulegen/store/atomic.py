"""Writing a file so that a failure leaves the earlier one whole."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rulegen.errors import InputError


def check_reachable(path: Path) -> None:
    """Refuse a path that can never be written, such as a loop of symbolic links."""
    try:
        path.stat()
    except FileNotFoundError:
        pass
    except OSError as error:
        problem = f"Cannot write here ({error.strerror}). Choose another place with -o."
        raise InputError(problem, path=path) from error


def check_folder(folder: Path, names: Iterable[str], if_a_file: str) -> None:
    """Refuse a place where files of these names cannot be written."""
    check_reachable(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(if_a_file, path=folder)
    for path in filter(Path.is_dir, (folder / name for name in names)):
        raise InputError("A folder stands where this file belongs. Move it away.", path=path)


@contextmanager
def staging_folder(parent: Path, prefix: str = ".rulegen-") -> Iterator[Path]:
    """A scratch folder from which a rename into `parent` is atomic."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=prefix, dir=parent)
    except OSError as error:
        problem = f"Cannot write in this folder ({error.strerror}). Choose another with -o."
        raise InputError(problem, path=parent) from error
    with scratch as name:
        yield Path(name)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
    check_reachable(path)
    if path.is_dir():
        raise InputError("This is a folder. Give the name of a file.", path=path)
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device is written to, never replaced
        return
    path = path.resolve()
    with staging_folder(path.parent) as staging:
        yield staging / path.name
        move_into_place(staging / path.name, path)


def move_into_place(staged: Path, target: Path) -> None:
    if target.exists():
        shutil.copymode(target, staged)
    staged.replace(target)


def encoded(text: str) -> bytes:
    """UTF-8. The text may quote a file's name, whose bytes need not be text at all."""
    return text.encode(errors="backslashreplace")
