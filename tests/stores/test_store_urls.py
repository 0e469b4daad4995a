"""A store on disk is known by the form of its URL, and not by its scheme."""

from types import SimpleNamespace

import pytest

from rolebound._store_urls import path_in, store_path
from rolebound.stores import JSONLinesStore
from rolebound.testing.contracts import StoreContract
from rolebound.workspaces import FolderWorkspace
from tests.support.toy import DONE, start


class LedgerStore(JSONLinesStore):
    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"ledger:///{folder}"


def test_a_new_store_in_the_workspace_is_nobodys_work(tmp_path):
    with start(workspace=FolderWorkspace(tmp_path), store=LedgerStore(tmp_path / "ledger")) as run:
        (tmp_path / "src").mkdir()
        (tmp_path / "src/draft.txt").write_text("Words.")
        assert run.call("submit", DONE).unmet == ()
    assert run.handoff.files_changed == ("src/draft.txt",)


@pytest.mark.parametrize("url", ["memory:", "postgresql:///runs", "postgres:////runs", "x:///"])
def test_these_urls_name_no_path(url):
    assert path_in(url) is None


@pytest.mark.parametrize("url", [None, "mysql:///shop", "redis://localhost/0"])
def test_a_name_on_a_server_is_not_taken_for_a_folder(url):
    assert store_path(SimpleNamespace(url=url)) is None


def test_the_contract_warns_of_a_store_that_does_not_say_where_it_is(tmp_path):
    store = JSONLinesStore(tmp_path)
    del store.url
    with pytest.raises(pytest.skip.Exception, match="take this store for work"):
        StoreContract().test_a_store_on_disk_says_where_it_is(store, tmp_path)
