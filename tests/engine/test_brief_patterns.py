"""A pattern that was typed in some other way works, or is refused with the right spelling."""

import re

import pytest

from rolebound import BriefError, Run, roles, verify
from tests.support.builder import PLAN
from tests.support.proof import OnDisk

FILES = ["src/a.py", "tests/test_a.py", "data/a,b.csv", "x, y/z.md", "{a,b}.txt", "it's"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    made = OnDisk(tmp_path / "my shop, [2]", dict.fromkeys(FILES, "1"))
    (tmp_path / "link").symlink_to(made.folder)
    return made


def started(project, role=roles.mission_worker, **fields):
    brief = {"id": "F1", "goal": "Add", "scope": [], "checks": [], **fields}
    with Run.start(role, brief, repo=project.folder) as run:
        return next(iter(run.events)).brief


def test_what_is_certain_is_respelt(project):
    root = project.folder
    spellings = {
        f"{root}/src/**": ["src/**"],
        f"{root}/new.py": ["new.py"],
        f"{root}/*.py": ["./*.py"],
        f"{root}/": ["."],
        f"!{root}/src/gen": ["!src/gen"],
        f"{root.parent}/link/src": ["src"],
        "~/link/data/a,b.csv": ["data/a,b.csv"],
        "{src, tests}/*.{py,js}": ["src/*.py", "src/*.js", "tests/*.py", "tests/*.js"],
        "'src/**'": ["src/**"],
        ' "!src/gen" ': ["!src/gen"],
        '"src': ["src"],
        " new.py\r": ["new.py"],
    }
    brief = started(project, scope=[*spellings], adopt=[*spellings], gate_files=[*spellings])
    expected = [pattern for patterns in spellings.values() for pattern in patterns]
    assert [list(brief[name]) for name in ("scope", "adopt", "gate_files")] == [expected] * 3


def test_what_is_right_is_left_alone(project):
    anchored = ["/src", "/src/new.py", "/new/file.py", "/lib", "/tmp/**", "./home/a"]
    new = ["docs/My Notes.md", "x, y/new.md", r"new\,file.csv", r"src\ copy", "~$*", "$id/a.ts"]
    scope = [*FILES, *anchored, *new]
    assert list(started(project, scope=scope)["scope"]) == scope


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("src,tests", '"src", "tests"'),
        ("src/**, tests/**", '"src/**", "tests/**"'),
        ("src;tests", '"src", "tests"'),
        ("src tests", '"src", "tests"'),
        ("src/** tests/**", '"src/**", "tests/**"'),
        ("new.py old.py", '"new.py", "old.py"'),
        ("src\ntests", '"src", "tests"'),
        ("['src', 'tests']", '"src", "tests"'),
        ("data/c,d.csv", r"data/c\,d.csv"),
        ("/Users/me/shop/src", "not within the workspace"),
        ("~/elsewhere/src", "not within the workspace"),
        ("$PWD/src", "not within the workspace"),
        ("C:/shop/src", "not within the workspace"),
        ("''", "empty"),
    ],
)
def test_what_is_unclear_is_refused_with_advice(project, pattern, advice):
    with pytest.raises(BriefError, match=f"(?s)scope cannot be used.*{re.escape(advice)}"):
        started(project, scope=[pattern])


def test_a_name_that_a_plan_gives_is_never_refused(project):
    plan = PLAN.replace("shop/price.py", "src/new,file.py")
    brief = started(project, roles.builder, plan=plan, scope=None)
    again = roles.builder.brief(goal="Add", scope=tuple(brief["scope"]))
    assert again.in_plan("src/new,file.py")


def test_verify_reads_patterns_alike(project):
    project.commit(("src/a.py", "1", "2"), ("new,file.csv", "1"))
    options = {"base": "HEAD^", "checks": []}
    assert verify(project.folder, scope=[f"{project.folder}/src", "new,file.csv"], **options).ok
    with pytest.raises(BriefError, match="looks like a list"):
        verify(project.folder, scope=["src,tests"], **options)
