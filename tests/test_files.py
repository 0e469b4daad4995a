from urllib.parse import unquote

import pytest

from rolebound._disk import file_name, replacing, write_atomically


def test_a_file_is_replaced_and_keeps_its_mode(tmp_path):
    file = tmp_path / ("x" * 255)
    write_atomically(file, b"old")
    file.chmod(0o750)
    write_atomically(file, b"new")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o750)
    assert list(tmp_path.iterdir()) == [file]


def test_an_error_leaves_the_old_content_and_no_litter(tmp_path):
    (file := tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(file):
        raise KeyboardInterrupt
    assert file.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("name", ["..", "a/b", "100%41", "größe 😀", "a\0\n"])
def test_any_name_becomes_one_file_name_and_back(tmp_path, name):
    (tmp_path / file_name(name)).touch()
    assert [unquote(path.name) for path in tmp_path.iterdir()] == [name]


def test_an_open_file_is_copied_whole(tmp_path):
    source, copy = tmp_path / "source", tmp_path / "copy"
    source.write_bytes(bytes(range(256)) * 5000)
    with source.open("rb") as file:
        write_atomically(copy, file)
    assert copy.read_bytes() == source.read_bytes()
