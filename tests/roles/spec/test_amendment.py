"""Finished steps are closed."""

import copy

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
SECOND_PLAN = work(put("commands/0/argv/1", "code/v2.py"), **copy.deepcopy(PLAN))
EDIT = {
    "path": "code/v2.py",
    "planned_change": "Add n.",
    "necessity": "Needed.",
    "replaces": SCRIPT,
}
THRESHOLD = ".vibe2spec/records/decision/threshold/r1.json"
STEP = ".vibe2spec/records/step/summarise/r1.json"
UNIT = ".vibe2spec/records/unit/summary-unit/r1.json"
CHANGED = "amendment-scope-changed"
PROPOSAL = {
    "step": "summarise",
    "reason": "The report needs the median.",
    "blocking_requirement": "Report the median.",
    "edits": [EDIT, EDIT | {"path": NEXT, "replaces": OUTPUT}],
    "superseded": [THRESHOLD],
}


def revise(people, path, *, id=None, **changes):
    """Write the next revision of a record, or with `id` a new record like it."""
    record = people.read(path)
    return people.record(record["kind"], id or record["id"], **record["content"] | changes)


def specify_again(people, id, revision, *, unit_id, writes=NEXT, **changes):
    """A step like the first, but for its output. Returns its approval and its review."""
    unit = revise(
        people, UNIT, id=unit_id, step_id=id, step_revision=revision, write_paths=[writes]
    )
    outputs = [people.read(STEP)["content"]["outputs"][0] | {"path": writes}]
    step = revise(people, STEP, id=id, unit_refs=[unit], outputs=outputs, **changes)
    snapshot, approval = people.approve(f"{id}-spec", people.reach(step["path"]))
    return [approval, people.ref(people.review("specification", snapshot["path"]))]


def next_project(people, project, states, evidence):
    before = people.read(project)["content"]["evidence_refs"]
    unfinished = [state["step_id"] for state in states if state["state"] != "finished"]
    changes = {"states": states, "evidence_refs": before + evidence}
    order = [state["step_id"] for state in states]
    written = revise(people, project, step_order=order, current_step_id=unfinished[0], **changes)
    return written["path"]


def state(id, revision, state="ready_to_implement", **links):
    unset = {"acceptance_ref": None, "amendment_ref": None, "blocked_by": []}
    return {"step_id": id, "revision": revision, "state": state} | unset | links


@pytest.fixture
def second(story, people):
    """The first step is accepted, and a run is preparing one that depends on it."""
    done = state("summarise", 1, "finished", acceptance_ref=people.ref(story.executed().accepted()))
    needs = [{"step_id": "summarise", "revision": 1}]
    evidence = specify_again(people, "report", 1, unit_id="report-unit", depends_on=needs)
    project = next_project(people, story.project, [done, state("report", 1)], evidence)
    return Story(people, project).prepared(script="code/next.py")


def reopen(second, proposal=PROPOSAL, *, approved=True, suspended=True, **changes):
    """Propose, approve and specify revision 2 of the first step. Returns a run of it."""
    people = second.people
    assert second.run.call("propose_reopening", proposal).ok
    path = second.run.handoff.amendment
    evidence = specify_again(people, "summarise", 2, unit_id="summary-unit", **changes)
    evidence += [people.approve("reopen", [path], "reopen")[1]] if approved else []
    states = [
        state("summarise", 2, amendment_ref=people.ref(path)),
        state("report", 1, "suspended", blocked_by=["summarise"])
        if suspended
        else state("report", 1, "provisional"),
    ]
    return Story(people, next_project(people, second.project, states, evidence))


def obstacles(story):
    [reason] = story.run.call("begin").unmet
    return [(finding["code"], finding["message"]) for finding in reason.facts["findings"]]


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


def test_a_proposal_becomes_an_amendment_that_lists_the_records_to_be_revised(second, people):
    assert second.run.call("propose_reopening", PROPOSAL).ok
    assert second.run.status == "blocked"
    amendment = second.record(second.run.handoff.amendment)
    assert (amendment["proposed_revision"], amendment["affected_step_ids"]) == (2, ["report"])
    revised = [path.replace("r1.json", "r2.json") for path in (STEP, UNIT, THRESHOLD)]
    assert [edit["path"] for edit in amendment["edits"]] == ["code/v2.py", NEXT, *revised]
    assert amendment["superseded_decision_refs"] == [people.ref(THRESHOLD)]
    assert (people.root / SCRIPT).read_text() == TWO_PASS


def test_a_reopened_step_keeps_to_its_amendment(second, people):
    story = reopen(second).prepared(script="code/v2.py")
    assert not story.run.judge_tool("write_file", {"path": "code/unlisted.py"}).ok
    # It was there before this run, so it is no change of the worker's.
    assert refused(story.run.call("submit", PLAN)) == ["runs_only_amended_work"]
    people.file("code/unlisted.py", "")
    assert story.run.call("submit", SECOND_PLAN).unmet[0].facts == {"paths": ["code/unlisted.py"]}


def test_a_reopened_step_lists_directly_only_what_is_accepted_or_amended(second, people):
    """That is upstream's rule. It holds after a correction too, and the failed attempt is kept."""
    story = reopen(second)
    for code in ("1 / 0", TWO_PASS):
        assert story.prepared(code, "code/v2.py").run.call("submit", SECOND_PLAN).ok
        assert "which its amendment omits: code/next.py" in " ".join(story.run.handoff.checklist)
        assert story.review().ok
        assert story.run.call("execute").ok
    finished = people.finish(story.project, story.accepted())
    failed, passed = map(story.record, story.run.handoff.attempts)
    assert failed["work_snapshot_ref"] != passed["work_snapshot_ref"]

    amendment = story.record(second.run.handoff.amendment)
    allowed = people.reach(amendment["previous_acceptance_ref"]["path"])
    allowed |= {edit["path"] for edit in amendment["edits"]}
    listed = story.listed(passed["work_snapshot_ref"]) + story.listed(passed["output_snapshot_ref"])
    files = {path for path in listed if "/records/" not in path}
    assert files <= allowed
    assert any(path.endswith(SCRIPT) for path in files)
    [copy] = (p for p in people.reach(passed["work_snapshot_ref"]["path"]) if p.endswith("v2.py"))
    assert (people.root / copy).read_text() == TWO_PASS

    # The new script is closed in its turn, even to its removal.
    (people.root / "code/v2.py").unlink()
    needs = [{"step_id": "summarise", "revision": 2}]
    evidence = specify_again(
        people, "report", 2, unit_id="report-unit", writes="r", depends_on=needs
    )
    states = [people.read(finished)["content"]["states"][0], state("report", 2)]
    third = Story(people, next_project(people, finished, states, evidence))
    assert third.run.call("begin").ok
    assert "Accepted work has changed: code/v2.py" in third.run.call("submit", PLAN).text


def test_an_amendment_must_be_approved(second):
    assert [code for code, _ in obstacles(reopen(second, approved=False))] == [
        "missing-reopening-approval"
    ]


def test_an_amendment_lists_every_new_file_and_suspends_what_it_affects(second, people):
    documents = dict.fromkeys(("spec", "design", "tasks"), people.file("docs/spec-2.md", "New."))
    proposal = PROPOSAL | {"edits": [EDIT], "unaffected": [OUTPUT]}
    assert obstacles(reopen(second, proposal, suspended=False, documents=documents)) == [
        (CHANGED, f"It does not list {NEXT}, which the step may write."),
        (CHANGED, "It does not list docs/spec-2.md, which is new in the specification."),
        ("stale-dependency-evidence", "The amendment affects report, which is not suspended."),
    ]


def test_an_amendment_is_of_this_revision_and_preserves_what_was_accepted(second, people):
    second.run.call("propose_reopening", PROPOSAL)
    proposed = second.run.handoff.amendment
    edits = people.read(proposed)["content"]["edits"]
    edits.append(edits[0] | {"path": "docs/spec.md", "operation": "modify"})
    amendment = revise(people, proposed, id="wider", proposed_revision=3, edits=edits)
    evidence = specify_again(people, "summarise", 2, unit_id="summary-unit")
    evidence.append(people.approve("reopen", [amendment["path"]], "reopen")[1])
    states = [
        state("summarise", 2, amendment_ref=amendment),
        state("report", 1, "suspended", blocked_by=["summarise"]),
    ]
    assert obstacles(Story(people, next_project(people, second.project, states, evidence))) == [
        ("association-mismatch", "It reopens another step or revision."),
        (CHANGED, "It lists docs/spec.md, which is accepted and must be preserved."),
    ]
