"""A live run outlasts a change to its role."""

import attrs
import pytest

from rolebound import Action, Brief, Move, RoleError, Run, State, define, guard, roles
from rolebound._core.actions import Obsolete
from rolebound.policies._one_tree import tree_steady
from rolebound.policies._questions import questions, questions_in_words
from tests.cli.support import OWN_ROLE, OWN_RULES, START, Project
from tests.support.toy import (
    ANSWER,
    DONE,
    QUESTION,
    Submit,
    codes,
    has_text,
    resume,
    role_with,
    section,
    start,
    writer,
)

MISSION = {"checks": []}


@guard
def never(run, action):
    return False


@attrs.frozen(kw_only=True)
class DatedBrief(Brief):
    due: str


@attrs.frozen
class Publish(Action):
    """Publish it."""


def redefined(state="writing", on=Submit, **fields):
    moves = [Move(state, on, "complete", guards=[has_text])]
    return define("writer", states=[state], moves=moves, **fields)


CHANGED = {
    "a new guard": writer.with_guard("submit", never),
    "a dropped guard": role_with(),
    "a renamed action": redefined(on=Publish),
    "a renamed state": redefined("drafting"),
    "a new required field": redefined(brief=DatedBrief),
}


@pytest.fixture(params=CHANGED)
def stranded(request, tmp_path):
    """A run that has made moves and has work in hand, opened under a role that has changed."""
    run = start(handoff_dir=tmp_path)
    run.call("ask", QUESTION)
    run.decide("answer", ANSWER)
    run.workspace.write("src/draft.txt", "text")
    return resume(run, CHANGED[request.param])


def test_it_can_be_read(stranded):
    assert (stranded.status, stranded.state) == ("running", "writing")
    assert stranded.handoff.files_changed == ("src/draft.txt",)
    assert "Long or short?" in section(stranded.handoff, "Decisions")
    assert "Write the draft." in stranded.briefing()
    assert "writing" in stranded.diagram()
    assert stranded.judge_tool("read_file", {"path": "README.md"}).ok
    assert stranded.try_stop().ok


def test_it_goes_no_further_and_spends_no_budget(stranded):
    length = len(stranded.events)
    for _ in range(6):
        assert codes(stranded.call("submit", DONE)) == ["role_changed"]
    assert codes(stranded.dry_run("submit", DONE)) == ["role_changed"]
    assert codes(stranded.judge_tool("write_file", {"path": "src/a"})) == ["role_changed"]
    assert len(stranded.events) == length


def test_it_can_be_given_up(stranded, tmp_path):
    assert stranded.call("give_up", {"status": "blocked", "reason": "It changed."}).ok
    assert (stranded.status, stranded.handoff.provisional) == ("blocked", False)
    assert "It changed." in (tmp_path / "handoff.md").read_text()


def test_it_can_be_aborted_and_retried(stranded):
    stranded.abort("Enough.")
    again = Run.retry(role_with(), stranded.id, workspace=stranded.workspace, store=stranded.store)
    assert again.call("submit", DONE).ok
    assert "lacks: has_text from submit" in section(again.handoff, "Unresolved")


def test_a_run_of_another_role_is_ended_by_a_take_over():
    run = start()
    start(writer.derive(name="painter"), workspace=run.workspace, store=run.store, take_over=True)
    assert (run.status, run.handoff.provisional) == ("failed", False)


def test_an_upgrade_is_journalled_and_a_dropped_guard_is_named():
    run = start()
    assert resume(run, role_with(), upgrade=True).status == "running"
    assert codes(run.call("submit", DONE)) == ["role_changed"]

    later = resume(run, role_with())
    assert later.call("submit", DONE).ok
    assert "dropped has_text from submit" in section(later.handoff, "Changes to the role")
    assert [type(event).__name__ for event in run.events].count("Upgraded") == 1


def test_a_dropped_guard_does_not_hide_behind_one_of_ours_of_the_same_name():
    run = start(role_with(guard(name="in_scope")(lambda run, action: False)))
    assert codes(resume(run, role_with()).call("submit", DONE)) == ["role_changed"]
    assert "dropped in_scope" in resume(run, role_with(), upgrade=True).handoff.markdown()


def test_an_added_guard_holds_after_an_upgrade():
    run = resume(start(role_with()), role_with(never), upgrade=True)
    assert codes(run.call("submit", DONE)) == ["never"]
    assert section(run.handoff, "Changes to the role") == ""


def test_a_field_that_the_brief_has_lost_is_a_change_too():
    run = start(redefined(brief=DatedBrief), {"due": "Friday"})
    run.workspace.write("src/draft.txt", "text")
    assert "the brief's due" in resume(run, writer).call("submit", DONE).text
    upgraded = resume(run, writer, upgrade=True)
    assert upgraded.call("submit", DONE).ok
    assert "dropped the brief's due" in section(upgraded.handoff, "Changes to the role")


def test_there_is_no_upgrade_to_a_role_that_lacks_the_runs_state():
    run = start()
    run.call("ask", QUESTION)
    with pytest.raises(RoleError, match=r'needs its state "writing".*retry'):
        resume(run, redefined("drafting"), upgrade=True)


def test_a_guard_that_the_library_adds_to_a_users_role_needs_no_word():
    run = resume(start(role_with()), role_with(tree_steady))
    assert run.call("submit", DONE).ok


def test_a_built_in_role_picks_up_the_runs_of_its_earlier_self(monkeypatch):
    run = start(roles.mission_worker, MISSION)
    release = roles.mission_worker.without_guard("made_a_change").with_state(
        State("reviewing"),
        Move("working", Publish, "reviewing"),
        Move("reviewing", Publish, "working"),
    )
    monkeypatch.setattr(roles, "mission_worker", release)
    later = resume(run, release)
    assert later.call("finish", DONE).ok
    assert "dropped made_a_change from finish" in section(later.handoff, "Changes to the role")


def test_but_not_those_of_a_role_derived_from_it():
    run = start(roles.mission_worker.with_guard("finish", never), MISSION)
    assert codes(resume(run, roles.mission_worker).call("finish", DONE)) == ["role_changed"]


def test_nor_does_a_derived_role_shed_the_guards_of_a_built_in_one():
    run = start(roles.mission_worker, MISSION)
    weaker = roles.mission_worker.without_guard("made_a_change")
    assert codes(resume(run, weaker).call("finish", DONE)) == ["role_changed"]


def test_the_command_line_upgrades_when_asked(tmp_path):
    project = Project.make(tmp_path, {"team/role.py": OWN_ROLE, "team/rules.py": OWN_RULES})
    project.ok(*START, "--role", "team.role:writer", "--scope", "**")
    project.write("team/role.py", OWN_ROLE.replace("[says_please]", "[]"))
    assert project("call", "submit", "summary=Now.").code == 1
    assert "coordinator" in project.use("Bash", {"command": "rolebound upgrade"})

    assert "dropped says_please" in project.ok("upgrade").out
    project.ok("call", "submit", "summary=Now.")
    assert "dropped says_please" in project.ok("log").out


def test_the_command_line_ends_a_run_whose_role_it_cannot_load(tmp_path):
    project = Project.make(tmp_path)
    start(repo=tmp_path, run_id="r1").detach()
    assert project.use("Read", {"file_path": "README.md"}) == ""
    assert "not built in" in project.use("Write", {"file_path": "src/a"})
    project.ok("call", "give_up", "status=blocked", "reason=No role.")
    assert project.status()["handoff"]["reason"] == "The worker gave up: No role."
    project.ok("prune", "r1")


def test_a_dropped_condition_is_named_too():
    moves = [Move("writing", Submit, "complete", when=never), Move("writing", Submit)]
    run = start(define("writer", states=["writing"], moves=moves))
    assert "dropped never from submit" in resume(run, role_with(), upgrade=True).handoff.markdown()


def test_a_guard_that_the_library_puts_on_one_more_move_needs_no_word():
    second = State("again"), Move("writing", Publish, "again"), Move("again", Submit, "complete")
    as_released = writer.derive(
        states=[*writer.states, second[0]], moves=[*writer.moves, *second[1:]]
    )
    run = resume(start(as_released), writer.with_state(*second))
    assert run.call("publish").ok
    assert codes(run.call("submit", DONE)) == ["has_text"]


def test_a_question_can_be_answered_after_its_fields_have_changed():
    run = start()
    run.call("ask", QUESTION)
    policies = [questions_in_words if p is questions else p for p in writer.policies]
    in_words = writer.derive(policies=policies)
    upgraded = resume(run, in_words, upgrade=True)
    assert isinstance(upgraded.requests[0].action, Obsolete)
    assert upgraded.decide("answer", ANSWER)
    assert upgraded.state == "writing"
