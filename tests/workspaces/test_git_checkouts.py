"""A checkout holds exactly one tree, with the environment of the start."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from rolebound.errors import WorkspaceError
from rolebound.executors import BubblewrapExecutor
from rolebound.ports import Command
from rolebound.workspaces.git import _ignored
from tests.support.git import shell
from tests.support.programs import needs


def run(repo, script, **options):
    with repo.workspace.checkout(repo.workspace.snapshot().tree, **options) as copy:
        return shell(copy, script)


def test_a_checkout_is_a_repository_of_its_own_with_the_tags(repo, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(repo / "src"))
    repo.git("tag", "-amOne", "v1.0")
    workspace = repo.begin()
    assert run(repo, "git describe --dirty; git status --porcelain") == "v1.0"
    repo.write({"new": ""})
    assert run(repo, "git describe --dirty").startswith("v1.0-1-g")
    folder = Path(run(repo, "git tag theirs; pwd"))
    assert repo.git("tag") == "v1.0"
    assert not folder.is_relative_to(repo.path)
    workspace.release("run")
    assert not folder.parents[2].exists()


def test_tagged_caches_are_set_aside_for_runners_and_no_other_folder_is_lost(repo, tmp_path):
    repo.commit({"tracked/CACHEDIR.TAG": ""})
    repo.begin()
    (outside := tmp_path / "outside").mkdir()
    run(
        repo, f"mkdir built other; ln -s {outside} link; touch built/CACHEDIR.TAG link/CACHEDIR.TAG"
    )
    found = run(repo, 'ls -d */ tracked/*; ls "$ROLEBOUND_EARLIER_CACHES"').split()
    assert found == ["src/", "tracked/", "tracked/CACHEDIR.TAG", "built", "tracked"]
    assert (outside / "CACHEDIR.TAG").exists()


def test_a_checkout_is_reused_with_nothing_left_of_the_last_command(repo):
    repo.begin()
    look = "pwd; ls -A . .. src; cat a.txt; git config --list --local; ls -i src/b.txt"
    first = run(repo, look)
    run(repo, "touch -r a.txt t; echo two > a.txt; touch -r t a.txt; git config user.name x")
    run(repo, "mkdir -p src/__pycache__ x/y; git init -q x; touch ../conftest.py; chmod 500 x")
    run(repo, "touch .git/index.lock ../../index.lock")
    assert run(repo, look) == first
    run(repo, "echo torn > ../../index; rm -r src .git")
    assert run(repo, "cat src/b.txt") == "two"


@pytest.mark.parametrize(
    "mischief",
    [
        "true",
        "mv left swap; mv right left; mv swap right",
        "rm left/deep/same",
        "rm -r left",
        "chmod 444 right/deep/same",
        "chmod 700 right/deep",
        "cp -p left/deep/same right/deep/same",
        "mkdir left/deep/added; touch left/deep/added/x; ln -sfn left link",
        "git read-tree --empty; cp .git/index ../../index",
        "echo > ../../stamp/record.json",
    ],
)
def test_a_reused_checkout_of_another_tree_is_like_a_new_one(repo, mischief):
    (repo / "link").symlink_to(repo / "src")
    repo.commit({"left/deep/same": "left", "right/deep/same": "rite", "gone/file": ""})
    workspace = repo.begin()
    run(repo, mischief)
    shutil.rmtree(repo / "gone")
    repo.write({"a.txt": "changed", "gone": "a file now", "left/deep/added": "added"})
    look = """
        find . -name .git -prune -o -exec ls -ld {} + | awk '{ print $1, $9 }'
        cat a.txt gone */deep/*; test "$(readlink link)" = "$PWD/src"; git status -s
    """
    tree = workspace.snapshot().tree
    with workspace.checkout(tree) as reused, workspace.checkout(tree) as new:
        assert sorted(shell(reused, look).split("\n")) == sorted(shell(new, look).split("\n"))
        assert reused.rewritten() == {}


def test_ignored_things_of_the_start_are_there_and_later_ones_are_not(repo):
    repo.commit({".gitignore": "build/\n.venv/\n*.local\n.tox\ntarget\n"})
    repo.write({"build/tool.sh": "#!/bin/sh\necho built", "src/.venv/x": "", "new/a.local": ""})
    repo.write(dict.fromkeys([".tox/x", "target/CACHEDIR.TAG", "build/__pycache__/x.pyc"], ""))
    workspace = repo.begin()
    assert set(repo.origin.linked) == {"build", "src/.venv", "new"}
    repo.write(dict.fromkeys(["build/later", "later.local", "src/.venv/__pycache__/x.pyc"], ""))
    listing = run(repo, "build/tool.sh; ls build new src/.venv/x; git status -s; ls -A").split()
    assert {"built", "tool.sh", "a.local"} <= set(listing)
    assert not {"later", "later.local", ".tox", "target", "__pycache__", "??"} & set(listing)
    run(repo, "echo overwritten > build/tool.sh")
    assert run(repo, "ls", link=False).split() == ["a.txt", "src"]
    assert workspace.linked() == repo.origin.linked
    repo.write({"build/tool.sh": "#!/bin/sh\necho other", "src/.venv/y": ""})
    changed = dict(workspace.linked().items() - repo.origin.linked.items())
    assert changed.keys() == {"build", "src/.venv"}


def test_a_large_ignored_folder_is_copied_whole_and_the_tree_outranks_it(repo, monkeypatch):
    monkeypatch.setattr(_ignored, "_MOST_LISTED", 1)
    repo.commit({".gitignore": "data/\n*.local\n"})
    repo.write({"data/a": "", "data/b": "", "x.local": "old"})
    repo.begin()
    repo.write({"x.local": "tracked"})
    repo.git("add", "-f", "x.local")
    tree = repo.workspace.snapshot().tree
    repo.write({"x.local": "later"})
    with repo.workspace.checkout(tree) as copy:
        assert shell(copy, "find data -type f | sort; cat x.local") == "data/a\ndata/b\ntracked"


def test_npm_workspace_links_lead_to_the_copy(repo):
    repo.commit({".gitignore": "node_modules\n"})
    repo.write({"node_modules/left/index.js": "left\n", "node_modules/@us/.keep": ""})
    (repo / "node_modules/@us/app").symlink_to("../../src")
    (repo / "node_modules/absolute").symlink_to(repo / "src")
    workspace = repo.begin()
    repo.write({"src/b.txt": "work tree"})
    with workspace.checkout(repo.start) as copy:
        script = "cd node_modules; mkdir .cache; cat @us/app/b.txt absolute/b.txt left/index.js"
        assert shell(copy, script) == "two\ntwo\nleft"
    assert not (repo / "node_modules/.cache").exists()


@pytest.mark.parametrize(
    ("marker", "told"), [(".modules.yaml", "false"), (".package-lock.json", "")]
)
@pytest.mark.parametrize("folder", ["node_modules", "web/node_modules"])
def test_only_pnpm_is_told_not_to_install_again_since_npm_would_warn(repo, folder, marker, told):
    repo.commit({".gitignore": "node_modules/\n", "web/index.js": ""})
    repo.write({f"{folder}/{marker}": "", f"{folder}/left/index.js": ""})
    repo.begin()
    assert run(repo, "echo ${npm_config_verify_deps_before_run-}") == told


def test_paths_in_the_environment_lead_to_the_copy(repo):
    with repo.begin().checkout(repo.start) as copy:
        command = Command(
            argv=("true",), cwd=copy.folder, env={"PYTHONPATH": f"/p:{repo.path}/src"}
        )
        inherited = {
            "PATH": f"{repo.path}/bin:{repo.path}2:{repo.path}/.tox/bin",
            "PYTHONPATH": "/q",
        }
        env = copy.prepare(command, inherited).env
        assert env["PATH"] == f"{copy.folder}/bin:{repo.path}2:{repo.path}/.tox/bin"
        assert env["PYTHONPATH"].split(":")[1:] == ["/p", f"{copy.folder}/src"]
        with pytest.raises(WorkspaceError, match="outside the checkout"):
            copy.put("../escape", b"")


FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{"shop": "{top}/src/shop"}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("place", [".venv", "../elsewhere"])
@pytest.mark.parametrize("style", ["{top}/src", "import __editable___shop_finder"])
def test_an_editable_install_imports_the_copy_and_nothing_of_the_work_tree(repo, place, style):
    repo.commit({".gitignore": ".venv\n", "src/shop/__init__.py": "print('committed')"})
    venv.create(repo / place, symlinks=True)
    (site,) = (repo / place).glob("lib/*/site-packages")
    (site / "shop.pth").write_text(style.format(top=repo.path))
    (site / "__editable___shop_finder.py").write_text(FINDER.format(top=repo.path))
    workspace = repo.begin()
    repo.write({"src/shop/__init__.py": "print('work tree')", "src/uncommitted.py": ""})
    program = "import shop, importlib.util as u; print(u.find_spec('uncommitted'))"
    with workspace.checkout(repo.start) as copy:
        assert shell(copy, f'{repo / place}/bin/python -c "{program}"') == "committed\nNone"
    assert workspace.linked() == repo.origin.linked


@pytest.mark.parametrize("place", ["../side", "trees/side"])
@pytest.mark.parametrize("style", ["{top}/src", "import __editable___shop_finder"])
def test_a_linked_work_tree_does_not_import_what_the_main_one_installed(repo, place, style):
    repo.commit({".gitignore": ".venv\ntrees\nvendor\n", "src/shop/__init__.py": "print('main')"})
    repo.write({"vendor/tool/tool.py": "print('tool')"})
    repo.git("init", "-q", "vendor/tool")
    venv.create(repo / ".venv", symlinks=True)
    (site,) = (repo / ".venv").glob("lib/*/site-packages")
    (site / "shop.pth").write_text(style.format(top=repo.path) + f"\n{repo / 'vendor/tool'}")
    (site / "__editable___shop_finder.py").write_text(FINDER.format(top=repo.path))
    repo.git("worktree", "add", "-q", place)
    (repo / place / "src/shop/__init__.py").write_text("print('side')")
    repo.begin(place)
    program = f"{repo / '.venv/bin/python'} -c 'import shop, tool'"
    assert run(repo, program) == "side\ntool"
    assert run(repo, program, in_place=True) == "side\ntool"
    shutil.rmtree(repo / place / "src")
    assert "main" not in run(repo, f"{program} 2>&1 || true")


def test_the_projects_own_sitecustomize_still_runs(repo, monkeypatch):
    repo.commit({"src/sitecustomize.py": "print('theirs')"})
    monkeypatch.setenv("PYTHONPATH", str(repo / "src"))
    repo.begin()
    assert run(repo, f"{sys.executable} -c pass") == "theirs"


BACKENDS = {
    "hatchling": ("src/", 'requires = ["hatchling"]\nbuild-backend = "hatchling.build"'),
    "setuptools": ("", 'requires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"'),
}
HOME = os.environ["HOME"]


@pytest.mark.slow
@needs("uv")
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_uv_project_tests_the_copy_and_keeps_its_own_environment(repo, backend, monkeypatch):
    monkeypatch.setenv("HOME", HOME)  # For uv's cache and settings.
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)
    layout, system = BACKENDS[backend]
    module = f"{layout}shop/__init__.py"
    shutil.rmtree(repo / "src")
    project = f'[project]\nname = "shop"\nversion = "1"\n[build-system]\n{system}\n'
    repo.write({"pyproject.toml": project, module: "print('committed')"})
    subprocess.run(["uv", "sync", "-q", "--python", sys.executable], cwd=repo.path, check=True)
    repo.commit({".gitignore": "*.egg-info\n"})
    workspace = repo.begin()
    repo.write({module: "print('work tree')"})
    with workspace.checkout(repo.start) as copy:
        assert shell(copy, "mkdir away; cd away; uv run python -c 'import shop'") == "committed"
    assert workspace.linked() == repo.origin.linked
    workspace.release("run")
    own = subprocess.check_output([repo / ".venv/bin/python", "-c", "import shop"], cwd="/")
    assert own == b"work tree\n"


@pytest.mark.slow
@needs("bwrap")
def test_a_sandbox_is_shown_what_a_check_needs_and_not_the_work_tree(repo):
    repo.commit({".gitignore": ".venv\n", "src/shop.py": "print('committed')"})
    venv.create(repo / ".venv", symlinks=True)
    (next((repo / ".venv").glob("lib/*/site-packages")) / "shop.pth").write_text(str(repo / "src"))
    with repo.begin().checkout(repo.start) as copy:
        script = f".venv/bin/python -c 'import shop'; git log --format=%s -1; ls -A {repo.path}"
        assert shell(copy, script, BubblewrapExecutor()) == "committed\nWork\n.git\n.venv"


def test_a_link_does_not_lead_put_or_take_to_the_work_tree(repo):
    with repo.begin().checkout(repo.start) as copy:
        shell(copy, f"ln -s {repo / 'src'} link")
        with pytest.raises(WorkspaceError, match="symbolic link"):
            copy.put("link/b.txt", b"")
        assert copy.take("link/*.txt", 100) == {}
    assert repo.changes() == {}
