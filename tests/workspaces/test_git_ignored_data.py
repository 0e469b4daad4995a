"""Checks cannot damage the work tree's data, nor leave anything for the next check."""

import json
import os

import pytest
from attrs import evolve

from rolebound.errors import WorkspaceError
from rolebound.executors import BubblewrapExecutor, SubprocessExecutor
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git import _copy_plan, _ignored, _scanner
from tests.support.git import shell
from tests.support.programs import needs

STATE = "find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort"


@pytest.fixture(params=["here", pytest.param("through an executor", marks=pytest.mark.slow)])
def begin(request, repo, monkeypatch):
    monkeypatch.setattr(_ignored, "_MOST_LISTED", 4)
    monkeypatch.setattr(_scanner, "LARGEST_UNTRACKED", 1000)

    def start():
        executor = None if request.param == "here" else SubprocessExecutor()
        repo.workspace = GitWorkspace(repo.path, executor)
        repo.origin = repo.workspace.begin("run")
        repo.start = repo.origin.snapshot.tree

    return start


@pytest.fixture
def data(repo):
    repo.commit({".gitignore": "*.db\ncache/\n*.link\n"})
    repo.write({"dev.db": "rows" * 800_000, "dataset.bin": "x" * 1001})
    repo.write({f"cache/odd 'one\n/{n}": "kept" for n in range(6)} | {"cache/a": "kept"})
    (repo / "cache/empty").mkdir()
    return repo


def run(repo, script, executor=None, **options):
    with repo.workspace.checkout(repo.start, **options) as copy:
        return shell(copy, script, executor)


def real_state(repo):
    with repo.workspace.checkout(repo.start, in_place=True) as place:
        return shell(place, STATE)


def test_a_check_changes_only_its_own_copy_of_the_data(data, begin, tmp_path):
    (tmp_path / "alias").symlink_to(data.path)
    links = {"near.link": "dev.db", "far.link": data / "cache", "cache/up": "../dev.db"}
    links |= {"alias.link": tmp_path / "alias/dev.db", "not-ignored": data / "dev.db"}
    for name, target in links.items():
        (data / name).symlink_to(target)
    begin()
    before = real_state(data)
    assert run(data, "cat cache/a; wc -c < dev.db; ls -d cache/empty") == "kept3200000\ncache/empty"
    assert run(data, "git status --porcelain") == ""
    files = "dev.db dataset.bin near.link alias.link not-ignored cache/up far.link/a"
    run(data, f"for file in {files}; do test -f $file; echo lost > $file; done; rm -r cache/*")
    assert real_state(data) == before


def test_a_folder_that_release_0_1_0_linked_whole_is_copied(data, begin):
    data.write({"cache/node_modules/left/index.js": ""})
    begin()
    stored = {"cache": None, "cache/node_modules": None, "dev.db": ["dev.db"]}
    rules = json.loads(data.origin.pinned["rules"])
    del rules["work_folders"]
    pinned = {**data.origin.pinned, "linked": json.dumps(stored), "rules": json.dumps(rules)}
    data.workspace.attach("run", evolve(data.origin, pinned=pinned))
    before = real_state(data)
    run(data, "test -L cache/node_modules/left; rm cache/a; rm -r cache/*; : > dev.db")
    assert real_state(data) == before


@pytest.mark.parametrize(
    "mess",
    [
        "echo new > cache/new; touch new.db; mkdir -p cache/x/y; mkfifo src/pipe; git init -q src",
        "touch -r cache/a t; printf lost > cache/a; touch -r t cache/a; rm -r cache/odd*",
        "chmod 600 a.txt cache/a; chmod 700 src; chmod 500 cache; chmod 755 cache/empty",
        "rm -r cache src dev.db; ln -s $REAL/cache $REAL/src $REAL/dev.db .",
        "chmod 755 .; touch ../../conftest.py",
        "cd ..; rm -r repo; ln -s $REAL repo",
    ],
)
def test_a_reused_copy_starts_clean(data, begin, mess):
    begin()
    before, look = real_state(data), f"{STATE}; ls -A .. ../.. src"
    first = run(data, look)
    run(data, f"REAL={data.path}; {mess}")
    assert run(data, look) == first
    assert real_state(data) == before
    assert data.git("status", "--porcelain") == "?? dataset.bin"


def test_a_file_added_to_a_folder_of_many_is_left_out(data, begin):
    begin()
    data.write({"cache/new": "", "cache/node_modules/new/index.js": "", "cache/a": "edit"})
    assert run(data, "cat cache/a; test ! -e cache/new; test ! -e cache/node_modules") == "edit"


def test_a_file_is_copied_again_only_if_it_changed(data, begin):
    begin()
    look = "stat -c %z dev.db; cat cache/a"
    copied_at, _ = run(data, look).splitlines()
    was = (data / "cache/a").stat()
    data.write({"cache/a": "edit"})
    os.utime(data / "cache/a", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert run(data, look).splitlines() == [copied_at, "edit"]


def test_dependencies_are_linked_and_build_output_is_not(repo, begin):
    folders = ["vendor/bundle", "ios/Pods", ".yarn/cache", "tools/conda", "tools/py"]
    repo.commit({".gitignore": "vendor\nPods\n.yarn\ntools\ntarget\n", "ios/Podfile": ""})
    repo.write({f"{folder}/x": "" for folder in (*folders, "target", "vendor/composer")})
    repo.write({"tools/conda/conda-meta/history": "", "tools/py/pyvenv.cfg": ""})
    begin()
    assert set(run(repo, "find * .yarn -type l").split()) == set(folders)
    run(repo, "test -f target/x; test -f vendor/composer/x")


def test_past_the_limits_things_are_left_out_and_named(data, begin, monkeypatch):
    monkeypatch.setattr(_copy_plan, "MOST_BYTES", 1 << 20)
    monkeypatch.setattr(_copy_plan, "MOST_FILES", 5)
    (data / "up.link").symlink_to("..")
    begin()
    with data.workspace.checkout(data.start) as copy:
        assert set(copy.left_out) == {"dev.db", "cache", "up.link"}
        assert shell(copy, "ls").split() == ["a.txt", "dataset.bin", "src"]
    with data.workspace.checkout(data.start, share=["dev.db", "cache/", "up.link"]) as copy:
        assert copy.left_out == {}


def test_what_is_shared_is_the_original_and_never_displaces_the_tree(data, begin):
    data.write({"src/own.db": ""})
    begin()
    share = ["cache/a", "src", "dataset.bin", "a.txt", "missing"]
    assert run(data, "find * -type l | sort", share=share) == "cache/a\ndataset.bin\nsrc/own.db"
    run(data, "printf new > cache/a", share=share)
    assert run(data, "find * -type l; cat cache/a") == "new"
    for path in ("../elsewhere", ".git/refs", "."):
        with pytest.raises(WorkspaceError, match="Cannot share"):
            run(data, "true", share=[path])


@pytest.mark.slow
@needs("bwrap")
def test_a_sandbox_writes_to_copies_and_reads_what_is_shared(data):
    data.begin()
    script = f": > dev.db; cat cache/a; ! rm cache/a; ls {data.path}"
    assert run(data, script, BubblewrapExecutor(), share=["cache"]) == "keptcache"
    assert (data / "cache/a").exists()
    assert (data / "dev.db").stat().st_size == 3_200_000
