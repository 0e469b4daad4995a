"""Finished steps are closed."""

import pytest

from tests.roles.spec.support import SCRIPT, TWO_PASS, Story, both, put, refused, work

OUTPUT, NEXT = "results/summary.json", "results/next.json"
PLAN = work(
    both(
        put("commands/0/argv/1", "code/next.py"),
        put("commands/0/argv/4", NEXT),
        put("observations/0/path", NEXT),
        put("observations/1/path", NEXT),
    )
)
EDIT = {
    "path": "code/v2.py",
    "planned_change": "Add n.",
    "necessity": "Needed.",
    "replaces": SCRIPT,
}
THRESHOLD = ".vibe2spec/records/decision/threshold/r1.json"
PROPOSAL = {
    "step": "summarise",
    "reason": "The report needs the median.",
    "blocking_requirement": "Report the median.",
    "edits": [EDIT, EDIT | {"path": NEXT, "replaces": OUTPUT}],
    "superseded": [THRESHOLD],
}


def follow_on(story, *, id, revision, states, evidence=(), depends_on=()):
    """Specify one more step, like the first but for its names. Returns the project record."""
    people = story.people
    people.edits = {
        "summary-unit": both(
            put("step_id", id), put("step_revision", revision), put("write_paths", [NEXT])
        ),
        "summarise": both(
            put("/id", id),
            put("/revision", revision),
            put("outputs/0/path", NEXT),
            put("depends_on", list(depends_on)),
        ),
        "project": both(
            lambda record: record["content"].update(states=states(record["content"]["states"][0])),
            lambda record: record["content"]["evidence_refs"].extend(evidence),
            put("step_order", list(dict.fromkeys(["summarise", id]))),
            put("current_step_id", id),
        ),
    }
    return people.specify(1)


@pytest.fixture
def second(story, people):
    """The first step is accepted, and a run is preparing one that depends on it."""
    done = {"revision": 1, "state": "finished"}
    done["acceptance_ref"] = people.ref(story.executed().accepted())
    project = follow_on(
        story,
        id="report",
        revision=1,
        states=lambda state: [state | done, state | {"step_id": "report", "revision": 1}],
        depends_on=[{"step_id": "summarise", "revision": 1}],
    )
    return Story(people, project).prepared(script="code/next.py")


def test_a_later_step_runs_beside_accepted_work(second):
    assert second.run.call("submit", PLAN).ok
    assert second.review().ok
    assert "Every check passed" in second.run.call("execute").text
    second.accepted()


@pytest.mark.parametrize("path", [SCRIPT, OUTPUT])
def test_an_edit_to_accepted_work_is_refused(second, people, path):
    assert "propose_reopening" in second.run.judge_tool("edit_file", {"path": path}).text
    people.file(path, "[]")
    assert "accepted_work_is_closed" in refused(second.run.call("submit", PLAN))
    assert "accepted_work_is_closed" in refused(second.run.call("propose_reopening", PROPOSAL))

    second.run.call("give_up", {"status": "failed", "reason": "To start afresh."})
    if path == SCRIPT:
        again = Story(people, second.project).prepared(script="code/next.py")
        assert refused(again.run.call("submit", PLAN)) == ["accepted_work_is_closed"]


def test_a_proposal_accounts_for_every_script_and_output(second):
    for change in (
        {"step": "report"},
        {"edits": [EDIT]},
        {"edits": [EDIT | {"path": SCRIPT}], "unaffected": [OUTPUT]},
        {"superseded": ["docs/spec.md"]},
    ):
        reply = second.run.call("propose_reopening", PROPOSAL | change)
        assert refused(reply) == ["lists_all_that_is_affected"]


def test_a_proposal_becomes_an_amendment_which_bounds_the_reopened_step(second, people):
    assert second.run.call("propose_reopening", PROPOSAL).ok
    assert second.run.status == "blocked"
    path = second.run.handoff.amendment
    amendment = second.record(path)
    assert (amendment["proposed_revision"], amendment["affected_step_ids"]) == (2, ["report"])
    assert [edit["path"] for edit in amendment["edits"]] == ["code/v2.py", NEXT]
    assert amendment["superseded_decision_refs"] == [people.ref(THRESHOLD)]
    assert (people.root / SCRIPT).read_text() == TWO_PASS

    def reopened(*evidence):
        change = {"revision": 2, "amendment_ref": people.ref(path)}
        return follow_on(
            second, id="summarise", revision=2, states=lambda s: [s | change], evidence=evidence
        )

    story = Story(people, reopened())
    assert "amendment is a draft, or is not approved" in story.run.call("begin").text
    assert story.answer(reopened(people.approve("reopen", [path], "reopen")[1])).ok
    story.prepared(script="code/v2.py")
    assert not story.run.judge_tool("write_file", {"path": "code/unlisted.py"}).ok
    people.file("code/unlisted.py", "")
    assert story.run.call("submit", PLAN).unmet[0].facts == {"paths": ["code/unlisted.py"]}


def test_an_amendment_is_of_this_revision_and_lists_its_outputs(second, people):
    second.run.call("propose_reopening", PROPOSAL | {"edits": [EDIT], "unaffected": [OUTPUT]})
    path = second.run.handoff.amendment
    change = {"revision": 3, "amendment_ref": people.ref(path)}
    approval = people.approve("reopen", [path], "reopen")[1]
    project = follow_on(
        second, id="summarise", revision=3, states=lambda s: [s | change], evidence=[approval]
    )
    [reason] = Story(people, project).run.call("begin").unmet
    codes = [finding["code"] for finding in reason.facts["findings"]]
    assert codes == ["association-mismatch", "amendment-scope-changed"]
