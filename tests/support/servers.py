"""The servers that `scripts/services` starts."""

import os
import subprocess
import uuid
from contextlib import contextmanager
from urllib.parse import quote

import pytest


def service(name):
    """The value of ROLEBOUND_TEST_<name>. Without it a test is skipped, except in CI."""
    if value := os.environ.get(f"ROLEBOUND_TEST_{name}"):
        return value
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop(f"ROLEBOUND_TEST_{name} is not set; run this under scripts/services.")


@contextmanager
def empty_postgres():
    """The URL of a schema of the caller's own."""
    dsn, schema = service("POSTGRES"), f"test_{uuid.uuid4().hex}"
    import psycopg

    with psycopg.connect(dsn) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    try:
        yield f"{dsn}{'&' if '?' in dsn else '?'}options={quote(f'-csearch_path={schema}')}"
    finally:
        with psycopg.connect(dsn) as connection:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


def restart_postgres():
    subprocess.run(service("POSTGRES_RESTART"), shell=True, check=True)
