"""What tools leave behind is no change, and hides none."""

import json
import time

import pytest
from attrs import evolve

from rolebound.workspaces import FolderWorkspace
from tests.support import toy
from tests.support.git import shell
from tests.support.repos import make_repo, sh

VENV = {"pyvenv.cfg": "home = /usr/bin\n"}
CACHE = {"CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}
MARKERS = [VENV, CACHE, {"conda-meta/history": ""}]
LITTER = [".DS_Store", "src/Thumbs.db", "src/.b.txt.swp", "a.txt~", "#a.txt#"]
LITTER += [".claude/settings.local.json", "CLAUDE.local.md"]
LITTER += [f".opencode/{name}" for name in (".gitignore", "package.json", "node_modules/a/b.js")]


def within(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def in_the_copy(repo):
    with repo.workspace.checkout(repo.workspace.snapshot().tree) as copy:
        return shell(copy, "find . -name .git -prune -o ! -type d -print | sort").split()


@pytest.mark.parametrize("marker", [*MARKERS, VENV | {".gitignore": "*\n"}])
def test_a_new_environment_or_cache_is_no_change_and_is_named(repo, marker):
    workspace = repo.begin()
    repo.write(within("src/any name", marker | {"lib/x.py": ""}))
    assert repo.changes() == {}
    assert workspace.snapshot().uncovered[0].startswith("src/any name is an untracked ")
    assert in_the_copy(repo) == ["./a.txt", "./src/b.txt"]


def test_litter_is_no_change_whenever_it_came(repo):
    repo.write(dict.fromkeys(LITTER[::2], "old"))
    repo.begin()
    repo.write(dict.fromkeys(LITTER, "new"))
    assert (repo.origin.dirty, repo.changes()) == ((), {})
    assert in_the_copy(repo) == ["./a.txt", "./src/b.txt"]


def test_what_only_resembles_it_is_a_change(repo):
    repo.begin()
    files = dict.fromkeys([".claude/settings.json", "old~/x.py", "movie.swf", "a/CACHEDIR.TAG"], "")
    files |= VENV | {"b/pyvenv.cfg": "", "c/conda-meta": "", "d/.gitignore": "*", "d/x.py": ""}
    repo.write(files)
    assert repo.changes().keys() == files.keys()


@pytest.mark.parametrize("marker", MARKERS)
def test_a_marker_hides_nothing_in_a_folder_that_holds_work(repo, marker):
    repo.write({"draft/theirs.py": ""})
    repo.begin()
    files = within("src", marker | {"b.txt": "new", "c.txt": ""})
    files |= within("draft", marker) | within("staged", marker | {"x.py": ""})
    repo.write(files)
    repo.git("add", "staged/x.py")
    assert repo.changes().keys() == files.keys()


def test_tracked_litter_counts_until_it_is_untracked(repo):
    repo.commit({".DS_Store": "old"})
    workspace = repo.begin()
    repo.write({".DS_Store": "new", "Thumbs.db": ""})
    repo.git("add", "Thumbs.db")
    assert repo.changes() == {".DS_Store": "modified", "Thumbs.db": "added"}
    repo.git("rm", "-f", "--cached", ".DS_Store", "Thumbs.db")
    assert repo.changes() == {".DS_Store": "deleted"}
    workspace.commit([".DS_Store"], "Untrack")
    assert workspace.snapshot().tree == workspace.snapshot().head_tree
    assert (repo / ".DS_Store").exists()


def test_files_that_were_seen_before_they_were_marked_or_unstaged_are_let_go(repo):
    repo.begin()
    repo.write({"cache/x": "", ".DS_Store": ""} | within("env", VENV | {"x": ""}))
    repo.git("add", "env", ".DS_Store")
    time.sleep(1.02 - time.time() % 1)  # Only older files enter the workspace's own index.
    assert len(repo.changes()) == 4
    repo.write(within("cache", CACHE))
    repo.git("reset")
    assert repo.changes() == {}


def test_an_environment_of_the_start_serves_the_checks_even_if_no_rule_ignores_it(repo):
    repo.write(within("env", VENV))
    repo.begin()
    assert repo.origin.dirty == ()
    assert "./env" in in_the_copy(repo)


def test_a_run_of_release_0_1_0_keeps_the_rules_that_it_began_with(repo):
    workspace = repo.begin()
    rules = json.loads(repo.origin.pinned["rules"])
    del rules["work_folders"]
    pinned = {**repo.origin.pinned, "rules": json.dumps(rules)}
    workspace.attach("run", evolve(repo.origin, pinned=pinned))
    repo.write({".DS_Store": ""})
    assert repo.changes() == {".DS_Store": "added"}


def test_local_settings_that_were_there_at_the_start_are_saved(tmp_path):
    repo = make_repo(tmp_path, {"README.md": "hi"})
    sh(repo, "mkdir .claude; echo mine > .claude/settings.local.json")
    with toy.start(repo=repo) as run:
        sh(repo, "git clean -fdq")
    (theirs,) = (section for section in run.handoff.sections if section.commands)
    assert sh(repo, f"{theirs.commands[0]}; cat .claude/settings.local.json") == "mine"


def test_litter_is_no_change_in_a_plain_folder_either(tmp_path):
    sh(tmp_path, "echo old | tee .DS_Store Thumbs.db")
    workspace = FolderWorkspace(tmp_path)
    start = workspace.begin("r1").snapshot.tree
    sh(tmp_path, "echo new | tee .DS_Store a.txt a.txt~; rm Thumbs.db")
    assert [change.path for change in workspace.diff(start, workspace.snapshot().tree)] == ["a.txt"]
