"""A large scratch copy is removed on several threads."""

import pytest

from rolebound.workspaces._disk import remove_folder


@pytest.fixture
def large(tmp_path):
    for number in range(150):
        (folder := tmp_path / "large" / str(number % 5) / str(number)).mkdir(parents=True)
        (folder / "file").touch()
    return tmp_path / "large"


def test_all_of_it_goes_and_nothing_that_it_links_to(large, tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "file").touch()
    (large / "0" / "link").symlink_to(tmp_path / "kept")
    (large / "1" / "1").chmod(0o500)
    remove_folder(large)
    assert not large.exists()
    assert (tmp_path / "kept" / "file").exists()


def test_a_link_to_it_is_not_followed(large, tmp_path):
    (tmp_path / "link").symlink_to(large)
    with pytest.raises(OSError):  # noqa: PT011 - its wording differs between Pythons.
        remove_folder(tmp_path / "link")
    assert len(list(large.rglob("file"))) == 150
