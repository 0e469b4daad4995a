"""A mistake gets one line that names the fix. A file saved another way is no mistake."""

import codecs
import json
import sqlite3
import sys

import pytest

from tests.cli.support import SCRIPT, SETTINGS, START, Project


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    project = Project.make(tmp_path_factory.mktemp("idle"))
    project.ok(*START)
    project.ok("abort")
    return project


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["stats"], 'Did you mean "status"?'),
        (["--repo", ".", "status"], "The first word is one of"),
        (["status", "--jsno"], 'Did you mean "--json"?'),
        (["status", "r1", "r2"], "rolebound status --help"),
        (["runs", "--status", "done"], "complete"),
        (["call"], "TOOL"),
        (["status", "r11"], 'Did you mean "r1"?'),
        (["log", "nothing-like-it"], "`rolebound runs` lists them"),
        (["status", "-C", "shop\\price"], "There is no folder"),
        (["call", "finish", "all done"], "name=value"),
        (["call", "finish", "{summary: 1}"], "is not JSON"),
        (["call", "finish", "summary=a", "summary=b"], "twice"),
        (["start", "--goal", "x"], "id is missing"),
        (["start", "none.json"], "none.json cannot be read"),
        (["start", "shop"], "--from"),
        (["start", "--from", "shop"], "run-ownership.json is missing"),
        ([*START], "There is a run r1 already"),
        ([*START, "--set", "scop=a"], 'Did you mean "scope"?'),
        ([*START, "--role", "mision_worker"], 'Did you mean "mission_worker"?'),
        ([*START, "--role", "nowhere:role"], "No module named 'nowhere'"),
        ([*START, "--role", "json:loads"], "rolebound.define"),
        ([*START[:-2], "--store", "memory:"], "sqlite:///FILE"),
        ([*START[:-2], "--store", "runs.db"], "sqlite:///FILE"),
        ([*START[:-2], "--store", "postgresql://me:hunter2hunter2@db.invalid/x"], "~/.pgpass"),
        (["verify", "--base", "mian"], "'mian' is not a commit"),
        (["install", "claude", "--command", "'"], "must end in rolebound"),
        (["install", "claude", "-C", "nowhere"], "There is no folder"),
    ],
)
def test_a_mistake_gets_one_line(idle, words, said):
    idle(*words).failed(said)


@pytest.mark.parametrize("mistake", [("--scope", "shop,tests"), ("--store", "runs.db")])
def test_a_mistake_takes_no_run_over(started, mistake):
    started(*START[:-2], "--take-over", *mistake).failed()
    assert started.status()["status"] == "running"


def test_an_error_is_json_too(idle):
    assert idle("status", "nope", "--json").json["error"]["type"] == "RunError"


def test_outside_any_workspace(tmp_path):
    Project(tmp_path)("status").failed("no git repository", "--repo")
    Project(tmp_path)(*START).failed("not a git repository")


def test_looking_leaves_nothing_behind(project):
    assert project.ok("runs", "--json").json == []
    project("status").failed("rolebound start")
    assert not (project.folder / ".git/rolebound").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SETTINGS + "handof_dir = 'x'", 'Did you mean "handoff_dir"?'),
        (SETTINGS + "must_pas = []", 'Did you mean "must_pass"?'),
        (SETTINGS + "zzz = 1", "or a field of the brief"),
        (SETTINGS + "budget = {step = 3}", 'Did you mean "steps"?'),
        (SETTINGS + "observe_only = 'yes'", "observe_only must be true or false"),
        (SETTINGS + "tools = {save = 'write path'}", '"reads" or "writes"'),
        (SETTINGS + "scope = [", "pyproject.toml is not TOML"),
        (SETTINGS.replace("rolebound", "RoleBound"), "Spell it [tool.rolebound]"),
        ("[tool]\nrolebound = 1", "must be a table"),
        ('[tool.rolebound]\nscope = "shop/**"', "scope must be a list"),
        (SETTINGS.encode() + b"# caf\xe9", "not UTF-8, at line 4"),
    ],
)
def test_a_bad_setting_is_named(idle, text, said):
    idle.write("pyproject.toml", text)
    try:
        idle(*START).failed(said)
    finally:
        idle.write("pyproject.toml", SETTINGS)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
    ids=["notepad", "powershell"],
)
def test_files_saved_another_way_read_the_same(project, save):
    project.write("pyproject.toml", save(SETTINGS))
    project.write("../brief", save(json.dumps({"id": "F1", "goal": "Café"}, indent=2)))
    project.ok("start", "../brief")
    assert (project.brief()["goal"], project.brief()["scope"]) == ("Café", ["shop/**"])


@pytest.mark.parametrize(
    ("text", "said"), [("[]", "JSON object"), ('{"id": "a", "id": "b"}', '"id" twice')]
)
def test_a_bad_brief_is_named(idle, text, said):
    idle.write("../brief.json", text)
    idle("start", "../brief.json").failed(said)


@pytest.mark.slow
def test_an_ascii_terminal_gets_what_it_can_show(project):
    project.write("../brief.toml", 'id = "F1"\ngoal = "Café"')
    ascii_only = ["env", "LC_ALL=C", "PYTHONUTF8=0", "PYTHONCOERCECLOCALE=0", SCRIPT]
    assert "F1: Caf\\xe9" in project.process("start", "../brief.toml", program=ascii_only).out


def test_a_missing_extra_names_itself(idle, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "rolebound.hosts.mcp", raising=False)
    idle("mcp").failed("pip install 'rolebound[mcp]'")


def test_a_damaged_journal_is_no_fault_of_the_callers(started):
    with sqlite3.connect(started.folder / ".git/rolebound/runs.db") as db:
        db.execute("UPDATE entries SET body = '{}' WHERE position = 1")
    db.close()
    started("log").failed("damaged at position 1", code=3)
