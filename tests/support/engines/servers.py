"""Engines that must be started and stopped. They listen only on a Unix socket or loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.engines import sql


@contextmanager
def postgresql():
    psycopg = pytest.importorskip("psycopg")
    programs = _postgresql_programs()
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    # pytest's own folders are closed to other users, and too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="rulegen-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True)

        call("initdb", "-A", "trust", "-U", "test", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-c listen_addresses='' -c fsync=off -k {folder}"
        call("pg_ctl", "-l", "log", "-o", settings, "start")
        try:
            with psycopg.connect(
                host=folder, user="test", dbname="postgres", autocommit=True
            ) as db:
                yield sql.PostgreSQL(db)
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


def _postgresql_programs():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    if shutil.which("pg_config"):
        folder = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        if (folder / "initdb").exists():
            return folder
    pytest.skip("PostgreSQL's server is not installed")


@contextmanager
def clickhouse(folder):
    session = pytest.importorskip("chdb.session").Session()
    yield sql.ClickHouse(session, folder)
    session.close()


@contextmanager
def spark_session(folder):
    pyspark_sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java, which is not installed")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder),
    }
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        environment.setenv("PYSPARK_PYTHON", sys.executable)
        session = pyspark_sql.SparkSession.builder.master("local[2]").config(map=settings)
        session = session.getOrCreate()
    yield session
    session.stop()
