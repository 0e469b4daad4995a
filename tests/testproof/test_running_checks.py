"""What is run, how often, and what is never a pass."""

import pytest

from rolebound import BriefError, Progress
from rolebound.ports import Outcome
from rolebound.runners import TestResult
from rolebound.runners._native import render
from tests.support.proof import (
    EMPTY,
    EUROS,
    FIDDLE,
    FIX,
    GOLDEN,
    LABEL,
    LEGACY,
    NEW_GOLDEN,
    SHOP,
    SUM,
    TOTAL,
    InMemory,
    append,
    declare,
    edited,
    finish,
    play,
    purposes,
    refused,
    working,
)

GREEN = edited(SHOP, [FIX])
ALL = [TestResult(id, "passed") for id in (EMPTY, SUM, GOLDEN, LEGACY)]


def after_fiddling(outcome, report=None):
    """A script under which the work's run ends like this, while the start's is real."""

    def script(line, checkout):
        if "notes.md" not in checkout.files:
            return None
        if report is not None:
            checkout.put(f"{checkout.exchange}/a.jsonl", report)
        return outcome

    return script


@pytest.mark.parametrize(
    ("edits", "runs"),
    [
        ([FIX], ["start", "work"]),
        ([FIX, ("pyproject.toml", '"1"', '"2"')], ["start", "work"]),
        ([FIX, append(TOTAL, "# More.\n")], ["start", "work"]),
        ([FIX, append(TOTAL, "MORE = 1\n")], ["start", "work", "as first written"]),
    ],
)
def test_no_run_is_wasted(edits, runs):
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit(*edits)
        assert "4 passed" in run.call("run_checks").text
        assert finish(run).ok
        assert sorted(purposes(run)) == sorted(runs)
    assert len(project.executor.commands) == len(runs)


def test_a_declaration_adds_only_a_run_of_the_named_tests():
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit(FIX, EUROS, NEW_GOLDEN)
        assert not finish(run).ok
        declare(run, GOLDEN)
        assert finish(run).ok
        assert purposes(run) == ["start", "work", "as first written", "old code"]
    assert "1 failed" in run.events[-1].handoff["commands_run"][-1]["notes"]


def test_the_baseline_is_shared_by_runs_that_start_from_one_tree():
    project = InMemory(SHOP)
    for expected in (["start"], []):
        with working(project) as run:
            assert not declare(run, SUM).ok
            assert purposes(run) == expected


def test_an_edit_voids_the_evidence():
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit(FIX)
        run.call("run_checks")
        project.commit(EUROS)
        assert refused(finish(run)) == {"checks_pass": [GOLDEN]}


@pytest.mark.parametrize("whole_first", [False, True])
def test_run_checks_can_be_narrowed_and_that_is_no_evidence_for_the_rest(whole_first):
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit(FIDDLE)
        if whole_first:
            assert f"Failing: {SUM}" in run.call("run_checks").text
        assert run.call("run_checks", {"only": [LABEL]}).text == "`sh check.sh`: 2 passed."
        assert "none of those" in run.call("run_checks", {"only": ["nothing"]}).text
        assert refused(finish(run)) == {"checks_pass": [SUM]}


def test_progress_is_reported():
    with working(InMemory(SHOP)) as run:
        news = []
        run.subscribe(news.append)
        run.call("run_checks")
    assert Progress("Running `sh check.sh`") in news


@pytest.mark.parametrize(
    ("outcome", "report", "why"),
    [
        (Outcome(exit_code=0), None, "no report"),
        (Outcome(exit_code=0), b"", "before its report was complete"),
        (Outcome(exit_code=0), render(ALL, ended=False), "before its report was complete"),
        (Outcome(exit_code=0), render(ALL)[:-1], "before its report was complete"),
        (Outcome(exit_code=0), b'{"id": 7}\n', "malformed"),
        (Outcome(exit_code=0), render([]), "no tests ran"),
        (Outcome(exit_code=0), b'{"collected": ["x"]}\n' + render(ALL), "1 of its tests not run"),
        (Outcome(exit_code=3), render(ALL), "exited with code 3"),
        (Outcome(exit_code=0, seconds=1e6), render(ALL), "timed out"),
        (Outcome(exit_code=None, ended_by="signal"), render(ALL), "signal"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_this_is_never_a_pass(outcome, report, why):
    reply, _ = play(InMemory(GREEN, after_fiddling(outcome, report)), FIDDLE)
    assert list(refused(reply)) == ["checks_pass"]
    assert why in reply.text


def test_when_the_old_tests_cannot_start_the_refusal_says_why():
    def script(line, checkout):
        if "notes.md" in checkout.files and "conftest.py" not in checkout.files:
            return Outcome(exit_code=4, stderr=b"ImportError: no name 'old'")
        return None

    reply, _ = play(InMemory(GREEN, script), FIDDLE, ("conftest.py", "\n"))
    assert "no name 'old'" in reply.text


def test_known_failures_do_not_explain_another_exit_code():
    report = render([*ALL, TestResult(SUM, "failed")])
    project = InMemory(SHOP, after_fiddling(Outcome(exit_code=2), report))
    reply, _ = play(project, FIDDLE, known_failures=[SUM])
    assert "do not explain" in reply.text


@pytest.mark.parametrize(("written", "why"), [(None, "was not written"), (b" ", "is empty")])
def test_a_named_report_that_was_there_before_is_not_believed(written, why):
    def script(line, checkout):
        if written:
            checkout.put("out.tap", written)
        return Outcome(exit_code=0)

    project = InMemory({**SHOP, "out.tap": "1..1\nok 1\n"}, script)
    reply, _ = play(project, FIDDLE, checks=[{"command": "x", "report": "out.tap"}])
    assert why in reply.text


def test_a_report_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr("rolebound.runners._protocol.MAX_BYTES", 10)
    reply, _ = play(InMemory(GREEN), FIDDLE)
    assert "the report was not read" in reply.text


def test_a_refusal_stays_short_when_thousands_fail():
    failing = [
        TestResult(f"t.py::test[{'x' * 300}{n}]", "failed", "", "E " * 999) for n in range(5000)
    ]
    script = after_fiddling(Outcome(exit_code=1), render(failing))
    reply, _ = play(InMemory(GREEN, script), FIDDLE)
    assert len(reply.text) <= 2000
    assert len(refused(reply)["checks_pass"]) == 5000


@pytest.mark.parametrize(("retries", "ok"), [(0, False), (1, True)])
def test_a_flaky_test_gets_the_declared_retries_and_no_more(retries, ok):
    once = [after_fiddling(Outcome(exit_code=1), render([*ALL, TestResult(SUM, "failed")]))]

    def script(line, checkout):
        return once.pop()(line, checkout) if once and "notes.md" in checkout.files else None

    project = InMemory(GREEN, script)
    with working(project, checks=[{"command": "sh check.sh", "retries": retries}]) as run:
        project.commit(FIDDLE)
        assert finish(run).ok is ok
        assert ok or not finish(run).ok
    assert [check.exit_code for check in run.handoff.commands_run] == [0, 1, 0][: 2 + retries]
    assert (f"passed only on a retry: {SUM}" in run.handoff.markdown()) is ok


def test_held_out_checks_show_only_pass_or_fail_and_only_so_often():
    def script(line, checkout):
        if line == "secret suite":
            return Outcome(exit_code=int("right" not in checkout.files), stdout=b"secret case")
        return None

    project = InMemory(GREEN, script)
    with working(project, held_out_checks=["secret suite"], held_out_attempts=2) as run:
        shown = [run.briefing()]
        for edit, said in [("a", "left: 1"), ("b", "left: 0"), ("right", "no attempts are left")]:
            project.commit((edit, "x"))
            shown += [run.call("run_checks").text, finish(run).text, finish(run).text]
            assert said in shown[-1]
    assert "secret" not in " ".join([*shown, *run.handoff.files().values()])
    assert purposes(run).count("held out") == 2


def test_a_held_out_script_is_run_as_it_was():
    def script(line, checkout):
        return Outcome(exit_code=int(checkout.files["held.sh"][-1:]))

    project = InMemory({**GREEN, "held.sh": "exit 1"}, script)
    reply, _ = play(project, ("held.sh", "exit 0"), checks=[], held_out_checks=["sh held.sh"])
    assert list(refused(reply)) == ["held_out_checks_pass"]


def test_held_out_checks_that_pass_are_in_the_handoff():
    reply, lines = play(InMemory(SHOP), FIX, held_out_checks=["quietly"])
    assert reply.ok
    assert "the held-out checks passed" in lines[0]


@pytest.mark.parametrize(("edit", "setups"), [(FIDDLE, 0), (("requirements.txt", "x"), 1)])
def test_the_set_up_runs_for_a_tree_whose_dependencies_changed(edit, setups):
    project = InMemory(GREEN, lambda line, _: Outcome(exit_code=0) if line == "install" else None)
    assert play(project, edit, setup="install")[0].ok
    assert [command.argv[-1] for command in project.executor.commands].count("install") == setups


def test_a_failed_set_up_is_no_pass():
    project = InMemory(GREEN, lambda line, _: Outcome(exit_code=1) if line == "install" else None)
    reply, _ = play(project, ("requirements.txt", "x"), setup="install")
    assert "the set-up `install` failed" in reply.text


class TestInPlace:
    def test_it_is_a_weaker_proof(self):
        project = InMemory(SHOP)
        reply, lines = play(project, FIX, (TOTAL, "test_empty", "test_none"), in_place=True)
        assert reply.ok, reply.text
        assert {command.cwd for command in project.executor.commands} == {"/workspace"}
        assert f"Went green: {SUM}" in lines
        assert any("weaker proof" in line for line in lines)

    def test_the_target_is_still_not_rewritten(self):
        reply, _ = play(InMemory(SHOP), (TOTAL, "== 3", "== 2"), in_place=True)
        assert refused(reply) == {"old_tests_pass": [SUM]}


@pytest.mark.parametrize(
    ("brief", "why"),
    [
        ({"checks": None}, "has no checks"),
        ({"checks": "pytest"}, "must be a list"),
        ({"checks": [" "]}, "may not be empty"),
        ({"checks": [{"command": "x", "report": "../out.xml"}]}, "inside the workspace"),
        ({"checks": [{"command": "x", "retries": -1}]}, "retries"),
        ({"checks": [], "must_pass": [SUM]}, "no check to run"),
        ({"known_failures": "all"}, "baseline"),
    ],
)
def test_a_bad_brief_says_what_is_wrong(brief, why):
    with pytest.raises(BriefError, match=why), working(InMemory(SHOP), **brief):
        pass
