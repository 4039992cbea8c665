"""An executor's copies of one partition, on its own disk.

Spark gives a task to whichever Python worker is free, so no worker can keep a partition in its
memory, and fetching it from the JVM would copy it in every pass. As mapped files, arrays cost next
to nothing to reach, and all of an executor's workers share their pages.
"""

import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROOT = "root"

_INDEX = "part.pickle"
_LEAST_BYTES_TO_MAP = 1 << 16


class Step(NamedTuple):
    name: str
    pickled: bytes | None
    """The function that makes this part from the one before; None if it should be cached."""


class NotHereError(Exception):
    """The task ran on an executor that does not have its part, and was not told how to make it."""


Lineage = Sequence[Step]
"""The way from the root to a part. Any copy may be lost, since this makes it again."""


class PartitionCache:
    def __init__(self, folder: Path, root: Callable[[], Any]) -> None:
        self._folder, self._root = folder, root
        self._loaded: dict[str, Any] = {}
        self._files: dict[int, tuple[NDArray[Any], Path]] = {}

    def part(self, lineage: Lineage) -> Any:
        name = lineage[-1].name if lineage else ROOT
        if name not in self._loaded:
            if not (self._folder / name).exists():
                self._put(name, self._made(lineage))
            self._loaded[name] = self._load(self._folder / name)
        return self._loaded[name]

    def keep_only(self, names: Collection[str]) -> None:
        for place in self._folder.glob("[!.]*"):
            if place.name not in names:
                shutil.rmtree(place, ignore_errors=True)

    def _made(self, lineage: Lineage) -> Any:
        if not lineage:
            return self._root()
        if lineage[-1].pickled is None:
            raise NotHereError
        return pickle.loads(lineage[-1].pickled)(self.part(lineage[:-1]))

    def _put(self, name: str, part: Any) -> None:
        """An array that came from the cache is linked to, not written again."""
        self._folder.mkdir(parents=True, exist_ok=True)
        staged = Path(tempfile.mkdtemp(prefix=".", dir=self._folder))
        arrays: list[NDArray[Any]] = []

        class Pickler(pickle.Pickler):
            def persistent_id(self, thing: Any) -> str | None:
                is_plain = type(thing) is np.ndarray and not thing.dtype.hasobject
                if not is_plain or thing.nbytes < _LEAST_BYTES_TO_MAP:
                    return None
                arrays.append(thing)
                return f"{len(arrays)}.npy"

        with (staged / _INDEX).open("wb") as file:
            Pickler(file).dump(part)
        for number, array in enumerate(arrays, start=1):
            if id(array) in self._files:
                os.link(self._files[id(array)][1], staged / f"{number}.npy")
            else:
                np.save(staged / f"{number}.npy", array)
        with suppress(OSError):  # another attempt at the same task was first
            staged.rename(self._folder / name)

    def _load(self, place: Path) -> Any:
        files = self._files

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: str) -> NDArray[Any]:
                # Copy-on-write, since numba would compile each kernel again for read-only arrays.
                array = np.asarray(np.load(place / name, mmap_mode="c"))
                files[id(array)] = array, place / name
                return array

        with (place / _INDEX).open("rb") as file:
            return Unpickler(file).load()
