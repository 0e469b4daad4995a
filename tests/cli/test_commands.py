"""A run from start to end, one command at a time."""

import json
import os
import pty
import shlex
import subprocess
import sys

import pytest

from rolebound import Budget, Run, roles
from tests.cli.support import ASK, OWN_ROLE, OWN_RULES, SCRIPT, SETTINGS, START, Project
from tests.support import toy
from tests.support.repos import sh

BRIEF = {"id": "F1", "goal": "Mend the price.", "scope": ["shop/**"], "checks": []}
OWN = {"team/role.py": OWN_ROLE, "team/rules.py": OWN_RULES}


def test_a_run_outlives_each_command_and_needs_no_id(project):
    begun = project.ok(*START, "--handoff-dir", "../out", "--json").json
    assert (begun["run_id"], begun["status"]) == ("r1", "running")
    assert "Mend the price." in begun["briefing"]
    assert {"commit", "finish"} < {tool["name"] for tool in begun["tools"]}

    refused = project("call", "finish", "summary=Done.", "--json", cwd="shop")
    assert (refused.code, refused.json["ok"]) == (1, False)
    assert refused.json["unmet"][0]["next_step"]

    project.complete()
    assert json.loads(project.read("../out/handoff.json"))["status"] == "complete"
    assert project.status()["handoff"]["files_changed"] == ["shop/price.py"]
    assert "finish: working -> complete" in project.ok("log").out
    assert project.ok("log", "--json").json[-1]["kind"] == "closed"
    assert "finish [" in project.ok("diagram", "r1").out
    assert project.ok("diagram", "--format", "dot").out.startswith("digraph")


def test_status_says_what_is_missing_and_runs_no_check(project, tmp_path):
    project.ok(*START, "--skip-baseline", "--check", f"touch {tmp_path}/ran")
    project.write("README.md", "Mine.")
    assert "[in_scope] Changed outside the scope: README.md" in project.ok("status").out
    project.write("README.md", "A shop.\n")
    project.write("shop/price.py", "mended\n")
    project.ok("call", "commit", "message=Mend")
    before = project.ok("log").out
    assert project.status()["missing"] == {"finish": []}
    assert not (tmp_path / "ran").exists()
    assert project.ok("log").out == before

    assert "would be allowed" in project.ok("call", "finish", "summary=x", "--dry-run").out
    assert (tmp_path / "ran").exists()
    assert project.status()["status"] == "running"


def test_a_person_answers_with_the_command_that_status_shows(started):
    started.ok(*ASK, "options=down")
    assert started.status()["requests"][0]["arguments"]["options"] == ["up", "down"]
    shown = started.ok("status").out
    assert "Up or down?" in shown
    (line,) = [line for line in shown.splitlines() if "rolebound decide" in line]
    assert started("call", "answer", "text=Up.", "by=me").code == 1

    started.ok(*shlex.split(line.replace("...", "42"))[1:], "--by", "maintainer")
    assert "maintainer answered: 42" in str(started.status()["handoff"]["sections"])
    assert started.status()["status"] == "running"


def test_a_decision_is_by_whoever_is_logged_in(started):
    started.ok(*ASK)
    assert "ada answered" in started.ok("decide", "answer", "text=Up.", env={"LOGNAME": "ada"}).out


def test_retry_brings_back_the_work_of_an_aborted_run(started):
    started.write("shop/price.py", "half mended\n")
    started("retry").failed("is running")
    assert "rolebound retry r1" in started.ok("abort", "--reason", "Out of time.").out
    assert started.read("shop/price.py") == "broken\n"

    assert "Out of time." in started.ok("retry", "--run-id", "r2").out
    assert started.read("shop/price.py") == "half mended\n"
    assert [(r["run_id"], r["status"]) for r in started.ok("runs", "--json").json] == [
        ("r1", "failed"),
        ("r2", "running"),
    ]
    assert started.ok("runs", "--status", "failed").out.split()[:2] == ["r1", "failed"]
    started("retry", "r1").failed("r2 is live")


def test_a_second_start_is_refused_unless_it_takes_over(project):
    project.ok(*START, "--store", "jsonl:///../journals")
    project(*START[:-2]).failed("r1 is live", "--take-over")
    project.ok(*START[:-1], "r2", "--take-over")
    assert project.status("r1")["handoff"]["reason"] == "Another run took over the workspace."
    assert project.status()["run_id"] == "r2"


def test_a_run_in_another_worktree_is_reached_by_its_id(project, tmp_path):
    sh(project.folder, "git worktree add -q ../other")
    other = Project(tmp_path / "other")
    other.ok(*START)
    other.write("shop/new.py", "")
    project("status").failed("No run has begun")
    assert project.status("r1")["handoff"]["files_changed"] == ["shop/new.py"]


def test_a_run_follows_its_project_when_that_is_copied(started, tmp_path):
    sh(tmp_path, "cp -a shop copy")
    copy = Project(tmp_path / "copy")
    assert copy.status("-C", "shop")["root"] == str(copy.folder)


def test_a_run_whose_worktree_is_gone_never_touches_another(project, tmp_path):
    sh(project.folder, "git worktree add -q ../other")
    project.ok(*START, "-C", "../other")
    sh(project.folder, "git worktree remove ../other; echo mine > shop/price.py")
    assert f"{tmp_path / 'other'}, is gone" in project.ok("abort", "r1").out
    assert project.read("shop/price.py") == "mine\n"


def test_a_named_store_reaches_a_run_from_anywhere(project, tmp_path):
    project.ok(*START, "--store", "sqlite:///../runs.db")
    found = Project(tmp_path).status("r1", "--store", "sqlite:///runs.db")
    assert found["root"] == str(project.folder)


def test_a_run_in_a_subfolder_is_found_from_the_top(project):
    project.ok(*START, "-C", "shop", "--scope", "price.py", "--set", "checks=[]")
    project.write("shop/price.py", "mended\n")
    assert project.status()["handoff"]["files_changed"] == ["price.py"]


def test_settings_above_make_their_folder_the_root(project):
    assert f"in {project.folder}." in project.ok(*START, cwd="shop").out


def test_a_run_that_python_started_is_found(project):
    with Run.start(roles.mission_worker, BRIEF, repo=project.folder) as run:
        run.call("ask", toy.QUESTION)
        project.ok("decide", "answer", "-", stdin=json.dumps(toy.ANSWER).encode())
        assert run.status == "running"


def test_an_id_that_is_used_in_two_stores_is_not_mixed_up(project):
    project.ok(*START, "--store", "jsonl:///../journals")
    project.ok("abort")
    project(*START).failed("r1 already")
    with Run.start(roles.mission_worker, BRIEF, repo=project.folder, run_id="r1"):
        assert project.status()["status"] == "running"


def test_pythons_own_role_and_store_have_to_be_named(project, tmp_path):
    store = f"sqlite:///{tmp_path}/own.db"
    with toy.start(repo=project.folder, store=store):
        project("status").failed("another store", "--store")
        assert "not built in" in project.ok("status", "--store", store).out
        project("call", "submit", "summary=Done.", "--store", store).failed(
            "not built in", "--role"
        )
        assert project.ok("log", "--store", store).out
        found = project.status("--store", store, "--role", "tests.support.toy:writer")
        assert found["missing"]["submit"][0]["code"] == "has_text"


def test_the_role_store_and_defaults_stay_as_they_were_at_the_start(tmp_path):
    settings = '[tool.rolebound]\nrole = "team.role:writer"\nstore = "sqlite:///../runs.db"\n'
    project = Project.make(tmp_path / "shop", OWN | {"pyproject.toml": settings})
    assert project.ok(*START, "--json").json["role"] == "writer"
    assert sh(project.folder, "git status --porcelain") == ""

    project.write("pyproject.toml", "not even TOML")
    project.write("team/rules.py", OWN_RULES.replace('"please" in action.summary', "True"))
    (project.folder / "team/role.py").unlink()
    refused = project.process("call", "submit", "summary=Now.", "--json")
    assert [reason["code"] for reason in refused.json["unmet"]] == ["says_please"]
    project.ok("abort")
    project.ok("retry")
    assert project("call", "submit", "summary=Now.").code == 1
    project.ok("call", "submit", "summary=Now, please.")
    assert (tmp_path / "runs.db").exists()


def test_a_role_that_came_with_a_folder_is_not_run_until_it_is_named(tmp_path):
    project, ran = Project(tmp_path / "shop"), tmp_path / "ran"
    project.write("team/rules.py", f"{OWN_RULES}\nopen({str(ran)!r}, 'w').close()")
    project.write("team/role.py", OWN_ROLE.replace("states=", 'workspace="folder", states='))
    project.ok(*START, "--role", "team.role:writer", env={"XDG_STATE_HOME": str(tmp_path / "its")})
    ran.unlink()

    assert "was not run" in project.ok("status").out
    assert "writing" in project.ok("diagram", "r1").out
    for words in (["upgrade"], ["retry"], ASK):
        project(*words).failed("was not run", "--role team.role:writer")
    assert "was not run" in project.use("Write", {"file_path": "notes.md"})
    assert "r1" in project.ok("runs").out
    assert project.ok("log").out
    assert not ran.exists()

    # What runs then is the file that a person can read, and not the text in the store.
    project.write("team/rules.py", OWN_RULES)
    project.ok("call", "submit", "summary=please", "--role", "team.role:writer")
    assert not ran.exists()


def test_a_store_that_came_with_a_folder_is_not_opened_until_it_is_named(project, tmp_path):
    store = f"sqlite:///{tmp_path}/runs.db"
    project.ok(*START, "--store", store, env={"XDG_STATE_HOME": str(tmp_path / "its")})
    assert project.ok("runs", "--json").json == []
    project("status").failed("--store")
    assert project.status("--store", store)["run_id"] == "r1"


def test_no_run_starts_that_later_commands_would_not_trust(project):
    unwritable = {"XDG_STATE_HOME": str(project.folder / "README.md")}
    project(*START, "--store", "sqlite:///../runs.db", env=unwritable).failed("XDG_STATE_HOME")
    project.ok(*START, env=unwritable)


def test_diagram_takes_a_role_as_well_as_a_run(tmp_path):
    project = Project.make(tmp_path / "shop", OWN)
    assert "reproducing" in project.ok("diagram", "builder").out
    assert "says_please" in project.ok("diagram", "team.role:writer").out


def test_a_slip_is_answered_with_what_would_work(project):
    run_id = project.ok("start", "--id", "F1", "--goal", "Mend it.", "--json").json["run_id"]
    project("status", "F1").failed(f"Did you mean {run_id}?")
    project("decide", "answer", "Round down.").failed("name=value", "text")
    project("export", "--to", "runs.db").failed("sqlite:///")
    project("export", "--to", "memory:").failed("jsonl:///")


def test_status_gives_the_whole_command_that_gets_work_back(started):
    for n in range(50):
        started.write(f"shop/a_file_with_a_rather_long_name_{n}.py", "work\n")
    said = started.ok("abort").out
    assert "`rolebound retry`" in said
    sh(started.folder, said.partition("by hand: ")[2].splitlines()[0])
    assert started.read("shop/a_file_with_a_rather_long_name_49.py") == "work\n"


def test_a_role_for_plain_folders_needs_no_repository(tmp_path):
    project = Project(tmp_path)
    project.write("team/rules.py", OWN_RULES)
    project.write("team/role.py", OWN_ROLE.replace("states=", 'workspace="folder", states='))
    project.ok(*START, "--role", "team.role:writer")
    assert "Outside the scope" in project.use("Write", {"file_path": "/elsewhere"})
    project.ok("call", "submit", "summary=please", cwd="team")
    assert project.status()["status"] == "complete"


def test_flags_come_before_the_briefs_file_and_that_before_the_settings(project):
    extra = 'handoff-dir = "../out/{id}"\nmust-pass = ["a"]\nbudget = {steps = 9, stops = false}\n'
    project.write("pyproject.toml", SETTINGS + extra)
    project.write("../b.toml", 'id = "F/1"\ngoal = "Old."\nscope = ["a/**"]\n')
    project.ok("start", "../b.toml", "--goal", "New.", "--set", "adopt=x", "--set", "in_place=true")
    begun = project.ok("log", "--json").json[0]
    wanted = {"goal": "New.", "scope": ["a/**"], "must_pass": ["a"], "adopt": ["x"]}
    assert begun["brief"] | wanted | {"in_place": True} == begun["brief"]
    assert Budget(**begun["budget"]) == Budget(steps=9, seconds=None, refusals=5, stops=None)
    assert (project.folder / "../out/F%2F1/handoff.json").exists()


@pytest.mark.parametrize("flags", [(), ("--scope", "shop/**")])
def test_a_missions_run_directory_is_a_brief(project, flags):
    feature = {"id": "F7", "title": "Round prices"}
    project.write("../m/mission.json", json.dumps({"milestones": [{"features": [feature]}]}))
    project.write("../m/runs/1/run-ownership.json", '{"itemId": "F7"}')
    project.ok("start", "--from", "../m/runs/1", "--handoff-dir", "../m/runs/1", *flags)
    brief = project.brief()
    assert (brief["id"], brief["scope"], len(brief["checks"])) == ("F7", ["shop/**"], 1)


def test_verify_takes_its_defaults_from_the_base(project):
    project.write("pyproject.toml", '[tool.rolebound]\nscope = ["**"]\nchecks = []\n')
    sh(project.folder, "git switch -qc lax; git commit -qam Lax")
    refused = project("verify", "--base", "main", "--json")
    assert (refused.code, refused.json["unmet"][0]["code"]) == (1, "in_scope")

    sh(project.folder, "git switch -qc fix main; echo no > shop/price.py; git commit -qam No")
    assert project("verify", "--base", "main").code == 1
    sh(project.folder, "echo mended > shop/price.py; git commit -qam Mend")
    assert "grep -q mended" in project.ok("verify", "--base", "main").out
    project("verify", "--base", "main", "--set", "base=x").failed('"base" is not a field')


def test_verify_says_where_checks_come_from(tmp_path):
    project = Project.make(tmp_path, {"pyproject.toml": "[project]\n"})
    project("verify", "--base", "main").failed("--check", "commit them to main")


def test_a_workers_words_cannot_drive_the_terminal(started):
    started.ok(*ASK[:-1], "options=\x1b]0;owned\x07")
    for words in (["status"], ["log"], ["call", "\x1b[2J"]):
        assert "\x1b" not in started(*words).out


def on_terminal(project, *words, **env):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    subprocess.run([SCRIPT, *words], cwd=project.folder, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(1 << 16).decode()


@pytest.mark.slow
def test_a_terminal_gets_colour_and_progress(started):
    assert "\x1b[1;36mrunning" in on_terminal(started, "runs")
    assert "\x1b" not in on_terminal(started, "runs", NO_COLOR="1")
    started.write("shop/price.py", "mended\n")  # The starting tree has been run already.
    assert "\r\x1b[K  0 s  " in on_terminal(started, "call", "run_checks")
    assert started("call", "run_checks").err == ""


@pytest.mark.slow
def test_it_runs_as_a_module_and_into_a_closed_pipe(project):
    assert project.process("--version", program=[sys.executable, "-m", "rolebound"]).out[:10] == (
        "rolebound "
    )
    assert sh(project.folder, f"({SCRIPT} --help | true) 2>&1") == ""


def test_json_holds_no_command_for_githubs_runner(project):
    done = project.ok("start", "--id", "F1", "--goal", "##[error]Mend it.", "--json")
    assert "##[" not in done.out
    assert "##[error]Mend it." in done.json["briefing"]
