"""Mistakes in a role's own facts, effects and notes, and in how its ports are given."""

import pytest
from attrs import frozen

from rolebound import Run, effect, fact, guard, roles, stored_as
from rolebound._work.context import Unresolved as OurUnresolved
from rolebound.executors import SubprocessExecutor
from rolebound.workspaces import GitWorkspace
from tests.support.repos import make_repo
from tests.support.toy import BRIEF, DONE, codes, resume, role_with, section, start


@pytest.mark.parametrize("repeatable", [False, True])
@pytest.mark.parametrize(("result", "text"), [({"id": 7}, '{"id":7}'), (7, "7"), (b"x", "b'x'")])
def test_an_effect_may_return_something_other_than_text(repeatable, result, text):
    run = start(role_with(effect=effect(repeatable=repeatable)(lambda context: result)))
    reply = run.call("submit", DONE)
    assert (reply.ok, run.status) == (True, "complete")
    assert text in reply.text


def test_a_failing_fact_is_gathered_once_a_step():
    attempts = []

    @fact
    def remote(context):
        attempts.append(context)
        raise TimeoutError

    guards = [guard(remote, name=name)(lambda run, action, value: True) for name in "abc"]
    run = start(role_with(*guards))
    assert set(codes(run.call("submit", DONE))) == {"not_judged"}
    assert len(attempts) == 1
    run.call("submit", DONE)
    assert len(attempts) == 2


def test_a_users_note_is_kept_apart_from_ours_of_the_same_name():
    @frozen
    class Unresolved:
        text: str

    seen = []

    def note_both(context):
        context.note(Unresolved("The user's."))
        context.note(OurUnresolved("The library's."))
        seen.extend(context.run.notes(Unresolved))

    run = start(role_with(effect=effect()(note_both)))
    run.call("submit", DONE)
    assert seen == [Unresolved("The user's.")]
    assert section(run.handoff, "Unresolved") == "The library's."


def test_a_declared_name_outlasts_the_renaming_of_a_class():
    @stored_as("score")
    @frozen
    class Score:
        points: int

    @stored_as("score")
    @frozen
    class Rating:
        points: int

    def role(kind):
        return role_with(guard(lambda run, action: run.notes(kind) == [kind(3)]))

    run = start(role(Score))
    run._engine.context().note(Score(3))
    assert resume(run, role(Rating)).call("submit", DONE).ok


@pytest.mark.parametrize("history", ["taken", "notes"])
def test_an_empty_history_is_no_verdict(history):
    run = start(role_with(guard(lambda run, action: getattr(run, history)(type(action)))))
    assert codes(run.call("submit", DONE)) == ["not_judged"]


def test_checks_run_where_the_workspace_is_unless_told_otherwise(tmp_path):
    class Sandbox(SubprocessExecutor):
        def run(self, command, **options):
            commands.append(command.argv[-1])
            return super().run(command, **options)

    commands, repo = [], make_repo(tmp_path, {"src/a": ""})
    brief = BRIEF | {"checks": ["echo checked"]}
    with Run.start(roles.mission_worker, brief, workspace=GitWorkspace(repo, Sandbox())) as run:
        run.call("run_checks")
    assert "echo checked" in commands


def test_every_guard_sees_all_of_a_fact_that_is_an_iterator():
    todos = fact(lambda context: filter(None, ["TODO"]))
    few = guard(todos, name="few")(lambda run, action, found: len(list(found)) < 10)
    none = guard(todos, name="none")(lambda run, action, found: not list(found))
    assert codes(start(role_with(few, none)).call("submit", DONE)) == ["none"]


def test_having_no_requests_is_no_verdict():
    run = start(role_with(guard(lambda run, action: run.requests)))
    assert codes(run.call("submit", DONE)) == ["not_judged"]
