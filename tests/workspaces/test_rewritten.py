"""Every kind of checkout says what commands did to its files."""

import subprocess

import pytest

from rolebound.workspaces import FolderWorkspace, GitWorkspace, MemoryWorkspace

FILES = {"a.py": "one\n", "b.py": "two\n", "sub/c.py": "three\n", "report.xml": "old\n"}


def begun(workspace):
    return workspace, workspace.begin("run").snapshot.tree


def sh(checkout, script):
    subprocess.run(["sh", "-ec", script], cwd=checkout.folder, check=True)


@pytest.fixture(params=["git", "git in place", "folder", "folder in place"])
def checkout(request, repo):
    repo.write(FILES)
    kind = GitWorkspace if request.param.startswith("git") else FolderWorkspace
    workspace, tree = begun(kind(repo.path))
    with workspace.checkout(tree, in_place="in place" in request.param) as checkout:
        yield checkout


def test_what_was_changed_deleted_or_created_is_listed(checkout):
    assert checkout.rewritten() == {}
    sh(checkout, "cp -p a.py t; echo uno > a.py; touch -r t a.py; rm t b.py; echo new > sub/d.py")
    assert checkout.rewritten() == {"a.py": b"uno\n", "b.py": None, "sub/d.py": b"new\n"}


def test_what_was_only_touched_and_what_tools_leave_is_not(checkout):
    sh(checkout, f"echo one > a.py; chmod +x b.py; echo x > {checkout.exchange}/report")
    sh(checkout, "mkdir env __pycache__; echo home = / > env/pyvenv.cfg; touch env/a __pycache__/a")
    assert checkout.rewritten() == {}


def test_what_the_library_wrote_or_took_is_the_original(checkout):
    for name in ("a.py", "b.py", "planted.py", "lost.py", f"{checkout.exchange}/plugin.py"):
        checkout.put(name, b"ours\n")
    checkout.take("report.xml", 100)
    assert checkout.rewritten() == {}
    sh(checkout, "echo one > a.py; rm lost.py; echo new > report.xml")
    assert checkout.rewritten() == {"a.py": b"one\n", "lost.py": None, "report.xml": b"new\n"}


def test_a_huge_file_a_link_and_a_pipe_are_not_read(checkout):
    checkout.put("planted.py", b"")
    sh(checkout, "head -c 2000000 /dev/zero | tee planted.py > a.py; ln -sf a.py b.py")
    sh(checkout, "rm sub/c.py; mkfifo sub/c.py")
    assert checkout.rewritten() == {
        "a.py": b"",
        "planted.py": b"",
        "b.py": b"a.py",
        "sub/c.py": None,
    }


def test_in_a_git_copy_paths_are_from_the_folder_and_ignored_files_are_left_out(repo):
    repo.write({**FILES, ".gitignore": "*.log\n.venv/\n", ".venv/lib": "", "old.log": ""})
    (repo / "link").symlink_to(repo / "a.py")
    workspace, tree = begun(GitWorkspace(repo / "sub"))
    for _ in range(2):  # The second time, the copy is reused.
        with workspace.checkout(tree) as checkout:
            assert checkout.rewritten() == {}
            sh(checkout, "echo 1 | tee c.py ../a.py ../old.log > new.log; git add c.py")
            assert checkout.rewritten() == {"c.py": b"1\n", "../a.py": b"1\n"}


def test_a_checkout_in_memory():
    workspace, tree = begun(MemoryWorkspace(FILES))
    with workspace.checkout(tree) as checkout:
        checkout.put("a.py", "ours\n")
        checkout.take("report.xml", 100)
        checkout.files |= {"b.py": b"2\n", "d.py": b"4\n"}
        del checkout.files["sub/c.py"]
        assert checkout.rewritten() == {"b.py": b"2\n", "d.py": b"4\n", "sub/c.py": None}
