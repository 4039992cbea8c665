"""A Spark session: the caller's own, or one that is started and stopped here."""

from __future__ import annotations

import importlib.util
import os
import pickle
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from operator import itemgetter
from typing import IO, TYPE_CHECKING, Any

from rulegen.cluster.passes import Distributed, Passes, as_rdd
from rulegen.cluster.tasks import Record, clear
from rulegen.errors import InputError, RulegenError
from rulegen.model.parts import Parts
from rulegen.progress import step

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import SparkSession

Addressing = Callable[[Any], Iterable[tuple[int, Any]]]
"""Makes items of a part, each after the number of the partition that it goes to."""

_SETTINGS = {
    "spark.app.name": "rulegen",
    "spark.log.level": "OFF",
    "spark.ui.showConsoleProgress": "false",
    # A task that waits for its own executor is far cheaper than a pass that fetches partitions.
    "spark.locality.wait": "1min",
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
}
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS = {
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.driver.host": _LOOPBACK,
    "spark.ui.enabled": "false",
}


class Cluster:
    def __init__(self, session: SparkSession) -> None:
        self.session = session
        self.cores: int = session.sparkContext.defaultParallelism
        self._all_passes: list[Passes] = []

    def distributed(self, records: RDD[Record]) -> Parts[list[Any]]:
        """Each part is the list of a partition's items."""
        self._all_passes.append(Passes(records))
        return Distributed(self._all_passes[-1])

    def parallelized(self, items: Sequence[Any]) -> Parts[Any]:
        """Each item as a part."""
        records = list(enumerate(map(pickle.dumps, items)))
        partitions = self.session.sparkContext.parallelize(records, len(records))
        return self.distributed(partitions).map(itemgetter(0))

    def shuffled(
        self, sources: Sequence[tuple[Parts[Any], Addressing]], partitions: int
    ) -> Parts[list[Any]]:
        """Each part is the list of the items that the sources' parts addressed to it."""
        sent = [as_rdd(parts, partial(_records, addressed)) for parts, addressed in sources]
        # Partitioning after the union would chain a second Python worker to each task.
        merged = self.session.sparkContext.union([rdd.partitionBy(partitions, int) for rdd in sent])
        assert merged.getNumPartitions() == partitions, "Spark merges RDDs that are cut alike"
        return self.distributed(merged)

    def release(self) -> None:
        """Give back the executors' disk, for a session that goes on."""
        if not self._all_passes:
            return
        tokens = self.session.sparkContext.union([passes.tokens for passes in self._all_passes])
        tokens.foreachPartition(partial(clear, [passes.name for passes in self._all_passes]))
        for passes in self._all_passes:
            passes.tokens.unpersist()
            passes.records.unpersist()


def _records(addressed: Addressing, part: Any) -> Iterator[Record]:
    return ((partition, pickle.dumps(item)) for partition, item in addressed(part))


def is_spark_frame(data: Any) -> bool:
    sql = sys.modules.get("pyspark.sql")
    return sql is not None and isinstance(data, sql.DataFrame)


@contextmanager
def connected(master: str | None, *tables: Any) -> Iterator[Cluster | None]:
    """On the session of a Spark frame, or on the one that is running, or else on a new one.

    None if no master is named and none of the tables is a Spark frame.
    """
    frame = next(filter(is_spark_frame, tables), None)
    if master is None and frame is None:
        yield None
        return
    if not (importlib.util.find_spec("pyspark") and importlib.util.find_spec("pyarrow")):
        raise InputError(
            "--spark needs the extra rulegen[spark]. In the clone, run: pip install '.[spark]'"
        )
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", module="pyspark")
        stack.enter_context(_failures_in_brief())
        from pyspark.sql import SparkSession

        running = SparkSession.getActiveSession() if frame is None else frame.sparkSession
        if running is None:
            assert master is not None
            yield Cluster(stack.enter_context(_started(master)))
            return
        _check_usable(running, master)
        cluster = Cluster(running)
        stack.callback(cluster.release)
        yield cluster


def _check_usable(session: SparkSession, master: str | None) -> None:
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise InputError("Spark Connect cannot run rulegen's tasks. Use a session with a master.")
    if master not in (None, running := session.sparkContext.master):
        raise InputError(
            f"--spark {master} was asked for, but this process has a session on {running}. "
            "Name that master, or stop the session first."
        )


@contextmanager
def _started(master: str) -> Iterator[SparkSession]:
    from pyspark.sql import SparkSession

    step("Starting Spark")
    is_local = master.startswith("local")
    settings: dict[str, Any] = _SETTINGS | (_LOCAL_SETTINGS if is_local else {})
    environment = {"SPARK_LOCAL_IP": _LOOPBACK, "PYSPARK_PYTHON": sys.executable}
    with _environment(environment if is_local else {}), tempfile.TemporaryFile() as log:
        try:
            with _stderr_to(log):
                session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
        except Exception as error:
            log.seek(0)
            said = re.sub(r"(?m)^WARNING.*", "", log.read().decode(errors="replace"))
            cause = _cause(f"{said}\n{error}")
            raise InputError(
                f"Spark did not start on {master!r}: {cause} It needs Java 17 or later, and a "
                "master such as local[*], spark://HOST:7077 or yarn."
            ) from error
        with session:
            yield session


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables.keys() & os.environ.keys()}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _stderr_to(log: IO[bytes]) -> Iterator[None]:
    """The JVM inherits it, and greets there before any setting can tell it not to."""
    sys.stderr.flush()
    ours = os.dup(2)
    os.dup2(log.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(ours, 2)
        os.close(ours)


@contextmanager
def _failures_in_brief() -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JError, PySparkException) as error:
        cause = _cause(str(error))
        if "No module named" in cause:
            cause += " Install rulegen[spark] on every executor, and set PYSPARK_PYTHON to match."
        raise RulegenError(f"Spark failed: {cause}") from error


def _cause(trace: str) -> str:
    """The innermost error of a Java or Python stack trace, or else its first line."""
    errors = re.findall(r"\w(?:Error|Exception): +(.+)", trace)
    line = errors[-1] if errors else trace.strip().partition("\n")[0]
    return f"{line.rstrip('. ')}."
