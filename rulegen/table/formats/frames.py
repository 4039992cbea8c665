"""Tables in memory: pandas and Polars frames, NumPy arrays and lists of dicts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.table.cells.parsing import series_of
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dicts import DictTable
from rulegen.table.header import Header
from rulegen.table.options import Data, ReadOptions

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)

_CELLS_PER_CHUNK = 4_000_000
_CATEGORICAL_TYPES = frozenset({"CategoricalDtype", "Categorical", "Enum"})


def read(data: Data, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    if isinstance(data, pl.LazyFrame):
        return read_lazily(data, wanted)
    if isinstance(data, pl.DataFrame):
        frame = unnested(data)
        header = _header(tuple(frame.columns), _declared(frame.dtypes))
        return _one_chunk(header, len(frame), frame.to_series, wanted)
    if hasattr(data, "iloc") and data.ndim == 2:
        return _read_pandas(data, wanted)
    if isinstance(data, np.ndarray):
        return _read_array(data, options.names, wanted)
    if isinstance(data, Iterable) and not isinstance(data, Mapping):
        records = list(data)
        if records and isinstance(records[0], list | tuple):
            return _read_array(np.array(records, dtype=object), options.names, wanted)
        return DictTable(wanted).chunks_of(records)
    raise InputError(
        f"A {type(data).__name__} is not a table. "
        "Give a path, a pandas or Polars frame, a NumPy array or a list of dicts."
    )


def unnested(frame: Frame) -> Frame:
    """A Polars frame, lazy or not, with the fields of its structs as dotted names."""
    while structs := [n for n, dtype in frame.collect_schema().items() if dtype == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    return frame


def read_lazily(frame: pl.LazyFrame, wanted: Wanted, path: str | None = None) -> Iterator[Chunk]:
    frame = unnested(frame)
    schema = frame.collect_schema()
    header = Header.of(schema.names(), path, _declared(schema.dtypes()))
    keys = wanted(header)
    chosen = {h.key: i for i, h in enumerate(header) if h.key in keys}
    # Even with no column wanted, one must be read for the rows to be counted.
    frame = frame.select(pl.nth(list(chosen.values()) or [0]))
    done = 0
    for part in chain(
        [frame.clear().collect()],
        frame.collect_batches(chunk_size=_CELLS_PER_CHUNK // max(len(chosen), 8)),
    ):
        places = range(done + 1, done + len(part) + 1)
        yield Chunk(header, dict(zip(chosen, part, strict=False)), places, path, has_lines=False)
        done += len(part)


@lru_cache(maxsize=16)
def _header(names: tuple[str, ...], categorical: tuple[int, ...] = ()) -> Header:
    return Header.of(names, categorical=categorical)


def _declared(dtypes: Iterable[object]) -> tuple[int, ...]:
    """The positions of the columns whose type says that they hold categories."""
    return tuple(i for i, dtype in enumerate(dtypes) if type(dtype).__name__ in _CATEGORICAL_TYPES)


def _one_chunk(
    header: Header, size: int, column_at: Callable[[int], pl.Series], wanted: Wanted
) -> Iterator[Chunk]:
    keys = wanted(header)
    columns = {h.key: column_at(i) for i, h in enumerate(header) if h.key in keys}
    yield Chunk(header, columns, range(1, size + 1), has_lines=False)


def _read_pandas(frame: Any, wanted: Wanted) -> Iterator[Chunk]:
    names = frame.columns.tolist()

    def column_at(position: int) -> pl.Series:
        by_name = frame.columns.is_unique  # which is several times faster than by position
        return _series_of_pandas(frame[names[position]] if by_name else frame.iloc[:, position])

    dtypes = frame.dtypes.array
    if any(_holds_dicts(frame.iloc[:, i]) for i, own in enumerate(dtypes) if own == np.object_):
        return DictTable(wanted).chunks_of(frame.to_dict("records"))
    header = _header(tuple(map(str, names)), _declared(dtypes))
    return _one_chunk(header, len(frame), column_at, wanted)


def _holds_dicts(column: Any) -> bool:
    """As `read_json` leaves nested keys. The first cell with a value tells."""
    cells = (cell for cell in column.values if isinstance(cell, dict | str | int | list))
    return isinstance(next(cells, None), dict)


def _read_array(array: NDArray[Any], names: Sequence[str], wanted: Wanted) -> Iterator[Chunk]:
    if fields := array.dtype.names:
        return _one_chunk(
            _header(fields), len(array), lambda i: _series_of_array(array[fields[i]]), wanted
        )
    if array.ndim != 2:
        raise InputError("An array needs two dimensions: rows, all of one length, and columns.")
    if names and len(names) != array.shape[1]:
        raise InputError(f"The array has {array.shape[1]} columns, for {len(names)} names.")
    header = _header(tuple(names)) if names else Header.of_width(array.shape[1])
    return _one_chunk(header, len(array), lambda i: _series_of_array(array[:, i]), wanted)


def _series_of_array(cells: NDArray[Any]) -> pl.Series:
    """Numbers that lie side by side in memory are not copied."""
    if cells.dtype.kind == "O":
        return series_of(cells.tolist())
    if cells.dtype.kind in "Mm":  # Polars has no unit as coarse as seconds
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    return pl.Series(np.ascontiguousarray(cells))


def _series_of_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _series_of_array(column.values)
    if column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy(dtype=float, na_value=np.nan))
    with suppress(TypeError, NotImplementedError):  # cells such as lists cannot be hashed
        # pandas finds its distinct texts faster than it hands all of them over.
        codes, distinct = column.array.factorize()
        if set(map(type, texts := distinct.tolist())) == {str}:
            return pl.Series([*texts, None], dtype=pl.Enum(texts)).gather(codes)  # -1 is missing
    return series_of(column.astype(object).where(column.notna(), None).tolist())
