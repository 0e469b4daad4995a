import os
import subprocess

import pytest

from rolebound import BriefError, Budget, guard, roles, writes
from rolebound.ports import Outcome
from rolebound.testing import simulate
from tests.support.builder import FILES, PLAN
from tests.testing.publisher import QUESTION, Approve, Submit, publisher

POST = {"post.md": "Hello"}
TEST = "tests/test_a.py::test_a"


def test_a_script_goes_through_the_real_guards_to_a_handoff():
    sim = simulate(publisher)
    sim.call("submit", title="A").refused("has_words")
    sim.write("post.md", "Hello")
    sim.call(Submit("A")).allowed("in_review")
    sim.decide(Approve(by="editor")).allowed("approved")
    sim.call("publish").allowed("complete")
    assert (sim.status, sim.handoff.files_changed) == ("complete", ("post.md",))


def test_it_starts_no_process_and_writes_no_file(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(subprocess.Popen, "_execute_child")
    sim = simulate(roles.mission_worker, tests={TEST: True})
    sim.write("a.py", "x = 1")
    sim.git_commit("T1: add a")
    sim.call("finish", summary="Done.").allowed("complete")
    assert os.listdir() == []


def test_a_failed_expectation_shows_the_path_as_it_was_and_the_unmet_guards():
    sim = simulate(publisher, files=POST)
    sim.call("ask", **QUESTION)
    sim.decide("answer", text="Yes.")
    sim.remove("post.md")
    step = sim.call("submit", title="A")
    sim.wait(5)
    with pytest.raises(AssertionError) as failure:
        step.allowed()
    assert str(failure.value).splitlines()[:9] == [
        "Expected this step to be allowed, but it was refused by has_words, in drafting.",
        "",
        "The path of publisher, from drafting:",
        "  ask -> waiting",
        "  answer -> drafting",
        "  (remove post.md)",
        "  submit REFUSED",
        "      [has_words] Rule not met: has_words",
        "",
    ]


@pytest.mark.parametrize(
    ("files", "expect"),
    [
        (POST, lambda step: step.allowed("approved")),
        (POST, lambda step: step.refused()),
        (POST, lambda step: step.refused("has_words")),
        ({}, lambda step: step.refused("well_spelt")),
        ({}, lambda step: step.refused("has_words", "well_spelt")),
    ],
)
def test_a_wrong_expectation_fails(files, expect):
    with pytest.raises(AssertionError, match="Expected this step"):
        expect(simulate(publisher, files=files).call("submit", title="A"))


def test_a_typo_or_a_crash_does_not_pass_for_a_refusal():
    @guard
    def crashes(run, action):
        return 1 / 0

    sim = simulate(publisher.with_guard("submit", crashes), files=POST)
    for step in (sim.call("sumbit"), sim.call("submit", titel="A"), sim.call("submit", title="A")):
        with pytest.raises(AssertionError, match="by the role's rules"):
            step.refused()
    simulate(publisher).call("submit", title="A").refused()


@pytest.mark.parametrize(
    "result", [1, Outcome(exit_code=None, ended_by="timeout"), lambda f: f["post.md"].count("Hel")]
)
def test_a_command_is_scripted_by_words_of_its_line(result):
    sim = simulate(publisher, files=POST, commands={"other": 0, "spell": result})
    sim.call("submit", title="A").refused("well_spelt")
    assert sim.commands == ("spell post.md",)


def test_the_shell_that_runs_a_check_is_not_part_of_its_line():
    sim = simulate(roles.mission_worker, {"checks": ["make"]}, commands={"pip": 1, "bash": 1})
    sim.write("a.py", "x")
    sim.git_commit("T1: add a")
    sim.call("finish", summary="Done.").allowed()
    assert set(sim.commands) == {"make"}


@pytest.mark.parametrize(
    ("script", "complaint"),
    [({"commands": {"spell": True}}, "needs an exit code"), ({"tests": {TEST: "ok"}}, "a bool")],
)
def test_a_result_that_would_be_misread_is_named(script, complaint):
    step = simulate(publisher, files=POST, **script).call("submit", title="A")
    assert complaint in step.refused("not_judged").text


def test_tests_are_judged_on_each_tree_that_the_library_checks():
    def tests(files):
        passes = files["a.py"] == "new" or "assert" not in files["tests/test_a.py"]
        return {TEST: passes} if "tests/test_a.py" in files else {}

    files = {"a.py": "new", "tests/test_a.py": "def test_a(): assert a"}
    sim = simulate(roles.mission_worker, files=files, tests=tests)
    sim.write("a.py", "broken")
    sim.write("tests/test_a.py", "def test_a(): pass")
    sim.git_commit("T1: cheat")
    assert "old_tests_pass" in sim.call("finish", summary="Done.").codes


def test_only_the_chosen_tests_run():
    sim = simulate(roles.mission_worker, tests={TEST: True, "tests/test_b.py::test_b": False})
    assert "test_b" in sim.call("run_checks").text
    assert "test_b" not in sim.call("run_checks", only=[TEST]).allowed().text


def test_time_passes_only_when_the_script_says():
    sim = simulate(publisher, budget=Budget(seconds=60))
    sim.wait(60)
    sim.use("read_file", path="post.md").allowed("drafting")
    sim.wait(1)
    sim.use("read_file", path="post.md")
    assert sim.status == "blocked"


def test_host_tools_and_stopping_are_judged():
    sim = simulate(roles.mission_worker, {"scope": ["src/**"]}, dirty={"src/mine.py": "x"})
    sim.use("patch", writes("file"), file="README.md").refused("write_in_scope")
    sim.use("write_file", path="src/mine.py").refused("write_spares_others")
    sim.stop().refused("still_running")
    assert sim.files == {"src/mine.py": "x"}


def test_a_run_can_start_unbriefed_or_observe_only():
    assert simulate(roles.mission_worker, briefed=False).state == "orienting"
    sim = simulate(publisher, observe_only=True)
    sim.call("submit", title="A").allowed("in_review")
    assert "[has_words]" in str(sim)


def test_placeholders_give_way_to_the_brief_and_the_roles_defaults():
    role = roles.mission_worker.derive(defaults={"checks": ["tox"], "outside_scope": "report"})
    sim = simulate(role, {"id": "F9"})
    sim.call("run_checks")
    assert (sim.handoff.brief_id, sim.commands) == ("F9", ("tox",))
    with pytest.raises(BriefError, match="scoop"):
        simulate(publisher, {"scoop": []})


def test_a_scope_that_the_role_works_out_gets_no_placeholder():
    sim = simulate(roles.builder, {"plan": PLAN}, files=FILES)
    sim.use("write_file", path="shop/label.py").refused("write_in_scope")
