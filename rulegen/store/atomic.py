"""Writing a file so that a failure leaves the earlier one whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rulegen.errors import InputError


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A scratch folder from which a rename into `parent` is atomic."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".rulegen-", dir=parent)
    except OSError as error:
        problem = f"Cannot write in this folder ({error.strerror}). Choose another with -o."
        raise InputError(problem, path=parent) from error
    with scratch as name:
        yield Path(name)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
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


def write_file(path: str | Path, text: str) -> None:
    with replacing(path) as staged:
        staged.write_bytes(encoded(text))


def encoded(text: str) -> bytes:
    """UTF-8. The text may quote a file's name, whose bytes need not be text at all."""
    return text.encode(errors="backslashreplace")
