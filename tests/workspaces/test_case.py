"""Tool guards on a disk that ignores case, as macOS's does."""

import os
from pathlib import Path

import pytest

from rolebound import Run, roles
from rolebound.workspaces import FolderWorkspace, GitWorkspace
from tests.support.repos import make_repo

FILES = {"shop/price.py": "", "shop/Theirs.py": ""}


@pytest.fixture
def shop(tmp_path):
    return make_repo(tmp_path / "repo", FILES)


@pytest.fixture
def ignoring_case(shop, monkeypatch):
    """A disk that heeds case is made to find a name in any case."""

    def exists(path):
        path = Path(path)
        names = os.listdir(path.parent) if path.parent.is_dir() else ()
        return path.name.casefold() in map(str.casefold, names)

    if not (shop / "SHOP").exists():
        monkeypatch.setattr(os.path, "lexists", exists)


@pytest.mark.usefixtures("ignoring_case")
@pytest.mark.parametrize("kind", [GitWorkspace, FolderWorkspace])
def test_a_path_is_located_as_the_disk_spells_it(shop, kind):
    workspace = kind(shop)
    assert workspace.locate("SHOP/theirs.PY") == "shop/Theirs.py"
    assert workspace.locate(str(shop.parent / "REPO/Shop/New.py")) == "shop/New.py"


@pytest.mark.usefixtures("ignoring_case")
def test_another_case_neither_evades_a_guard_nor_leaves_the_scope(shop):
    def codes(path):
        return [reason.code for reason in run.judge_tool("write_file", {"path": path}).unmet]

    (shop / "shop/Theirs.py").write_text("Uncommitted.")
    brief = {"id": "F1", "goal": "Price.", "scope": ["shop/**", "**/config"], "checks": []}
    with Run.start(roles.mission_worker, brief, repo=shop) as run:
        run.briefing()
        assert codes("shop/theirs.py") == ["write_spares_others"]
        assert codes(".GIT/config") == ["write_in_scope"]
        assert codes("Shop/Price.py") == []


def test_where_case_is_heeded_two_spellings_are_two_files(shop):
    if (shop / "SHOP").exists():
        pytest.skip("This disk ignores case.")
    (shop / "shop/PRICE.PY").touch()
    for path in ("shop/price.py", "shop/PRICE.PY", "shop/Price.py", "shop/theirs.py"):
        assert GitWorkspace(shop).locate(path) == path
