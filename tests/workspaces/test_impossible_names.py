import pytest

from rolebound.workspaces import FolderWorkspace, GitWorkspace
from tests.support.repos import make_repo


@pytest.mark.parametrize("kind", [GitWorkspace, FolderWorkspace])
@pytest.mark.parametrize("name", ["a\0b", "a\ud800b"], ids=["nul", "surrogate"])
def test_a_name_that_no_file_can_have_is_still_located(tmp_path, kind, name):
    workspace = kind(make_repo(tmp_path, {}, commit=False))
    assert workspace.locate(f"src/../{name}") == name
