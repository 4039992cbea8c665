"""Each engine starts once, on first use."""

import pytest

from tests.support.engines import servers, sql, targets


@pytest.fixture
def target(request):
    """See `targets.for_targets`."""
    return targets.open_target(request.param, request.getfixturevalue)


@pytest.fixture(scope="session")
def sqlite_engine():
    return sql.SQLite()


@pytest.fixture(scope="session")
def duckdb_engine():
    return sql.DuckDB(pytest.importorskip("duckdb"))


@pytest.fixture(scope="session")
def postgresql_engine():
    with servers.postgresql() as engine:
        yield engine


@pytest.fixture(scope="session")
def clickhouse_engine(tmp_path_factory):
    with servers.clickhouse(tmp_path_factory.mktemp("clickhouse")) as engine:
        yield engine


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A SparkSession in local mode. Mark its tests with `pytest.mark.xdist_group("spark")`."""
    with servers.spark_session(tmp_path_factory.mktemp("warehouse")) as session:
        yield session


@pytest.fixture(scope="session")
def spark_engine(spark, tmp_path_factory):
    return sql.Spark(spark, tmp_path_factory.mktemp("spark"))
