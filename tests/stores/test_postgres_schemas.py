"""A search path of several schemas, as in `search_path=tenant,public`."""

import os
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest

from rolebound import Run, roles
from rolebound.stores import open_store
from tests.release.archive import FIXTURES
from tests.stores.support import entry, fill
from tests.support.repos import make_repo
from tests.support.servers import empty_postgres

psycopg = pytest.importorskip("psycopg")

from psycopg_pool import ConnectionPool  # noqa: E402

from rolebound.ports import Entry  # noqa: E402
from rolebound.stores import PostgresStore  # noqa: E402

pytestmark = pytest.mark.slow

BEGUN_IN_FORMAT_1 = Entry(0, "running", '{"kind":"started","at":1.5,"format":1,"role":"r"}', "d")


@pytest.fixture
def public():
    with empty_postgres() as url:
        yield url


@pytest.fixture
def tenant(public):
    """Its search path has its own schema, and then the public one."""
    with empty_postgres() as url:
        yield f"{url}{quote(',')}{schema_of(public)}"


def schema_of(url):
    return url.rpartition(quote("="))[2]


def ids(url):
    return [run.run_id for run in open_store(url).runs()]


def test_a_tenant_has_tables_of_its_own(public, tenant):
    fill(open_store(public), 2)
    open_store(public).put("r", "k", b"public")
    store = open_store(tenant)
    assert (store.runs(), store.read("r"), store.get("r", "k")) == ([], [], None)
    fill(store, 1)
    store.delete("r")
    assert len(open_store(public).read("r")) == 2


def test_a_tenant_that_always_had_its_own_tables_sees_no_others(public, tenant):
    fill(open_store(tenant), 1)
    open_store(public).append("old", BEGUN_IN_FORMAT_1)
    assert ids(tenant) == ["r"]


def test_a_pool_is_given_back_with_its_search_path(public, tenant):
    open_store(public).append("old", BEGUN_IN_FORMAT_1)
    with ConnectionPool(tenant, min_size=1, max_size=1, open=True) as pool:
        store = PostgresStore(pool)
        store.append("old", entry(1))
        fill(store, 1)
    assert (ids(public), len(open_store(public).read("old"))) == (["old"], 2)


def test_the_earlier_tables_may_be_dropped(public, tenant):
    open_store(public).append("old", BEGUN_IN_FORMAT_1)
    fill(open_store(tenant), 1)
    with psycopg.connect(public) as connection:
        connection.execute("DROP TABLE rolebound_entries, rolebound_shelves, rolebound_format")
    assert ids(tenant) == ["r"]


def test_a_role_that_may_create_nothing_uses_the_tables_that_it_is_given(public, tenant):
    fill(open_store(public), 1)
    role, schemas = f"role_{uuid.uuid4().hex}", schema_of(tenant).replace(quote(","), ",")
    with psycopg.connect(public, autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {role}")
        try:
            connection.execute(f"GRANT USAGE ON SCHEMA {schemas} TO {role}")
            connection.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA {schemas} TO {role}")
            assert ids(tenant + quote(f" -crole={role}")) == ["r"]
        finally:
            connection.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


START = """
import sys
from rolebound import Run, roles
from rolebound.stores import open_store

repo, url = sys.argv[1:]
brief = {"id": "F1", "goal": "Price.", "scope": ["price"], "checks": []}
Run.start(roles.mission_worker, brief, repo=repo, store=open_store(url), run_id="old").detach()
"""


def first_release(folder):
    """An environment in which Python imports version 0.1.0."""
    commit = (FIXTURES / "release-0.1.0/commit").read_text().strip()
    archive = subprocess.run(
        ["git", "archive", commit, "src"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"This needs a clone whose history has the commit {commit}.")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return os.environ | {"PYTHONPATH": str(folder / "src")}


def test_a_run_that_the_first_release_put_in_the_public_tables_goes_on(public, tenant, tmp_path):
    fill(open_store(public), 1, "another's")
    repo = make_repo(tmp_path / "repo", {"price": "old"})
    command = [sys.executable, "-c", START, repo, tenant]
    subprocess.run(command, env=first_release(tmp_path), check=True)
    assert (ids(public), ids(tenant)) == (["another's", "old"], ["old"])

    store = open_store(tenant)
    with Run.resume(roles.mission_worker, "old", repo=repo, store=store, take_over=True) as run:
        (repo / "price").write_text("new")
        assert run.call("commit", {"message": "New"}).ok
        assert run.call("finish", {"summary": "New."}).ok
    assert [run.run_id for run in open_store(public).runs("complete")] == ["old"]
    store.delete("old")
    assert (ids(public), open_store(public).keys("old")) == (["another's"], [])
