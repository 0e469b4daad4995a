"""What may be changed, what a submission must hold, and the review that it needs."""

import pytest

from examples.spec_people import BOUNDS
from rolebound import executes
from rolebound.roles.spec.records import graph
from tests.roles.spec.support import DRAFT, SCRIPT, TWO_PASS, WORK, put, refused, work

OUTPUT = "results/summary.json"
[CALL] = WORK["commands"]
DERIVED = {"mode": "derived", "expression": "Twice the blank.", "input_refs": []}
GUESS = {"name": "seed", "value": 0, "decision": "seed", "source": "habit", "used_at": SCRIPT}


@pytest.mark.parametrize(
    "path",
    [
        "notes.txt",
        "docs/tasks.md",
        "data/readings.csv",
        OUTPUT,
        ".vibe2spec/records/review/mine/r1.json",
        ".rolebound/journal.db",
        "../elsewhere.py",
    ],
)
def test_the_hosts_tools_write_only_prepared_work(start, path):
    run = start(scope=["**", "!notes.txt"]).prepared().run
    assert run.judge_tool("write_file", {"path": SCRIPT}).ok
    assert run.judge_tool("read_file", {"path": path}).ok
    assert refused(run.judge_tool("write_file", {"path": path})) == ["writes_only_prepared_work"]


def test_a_change_outside_the_permitted_paths_is_refused_unless_disowned(story, people):
    people.file("notes.txt", "Someone's notes.")
    assert refused(story.prepared().run.call("submit", WORK)) == ["in_scope"]
    assert story.section("Changed outside the permitted paths") == "notes.txt"
    assert story.run.decide("disown", {"paths": ["notes.txt"], "by": "user"}).ok
    assert story.run.call("submit", WORK).ok


@pytest.mark.parametrize("path", ["docs/tasks.md", ".vibe2spec/records/step/summarise/r1.json"])
def test_tasks_tolerances_and_expected_results_cannot_change(start, people, path):
    story = start(scope=["**"]).prepared()
    people.file(path, (people.root / path).read_text().replace("[ ]", "[x]").replace("e-06", ""))
    assert refused(story.run.call("submit", WORK)) == ["records_unchanged"]


def test_a_file_that_an_answer_left_behind_is_still_watched(start, people):
    people.edits["summarise"] = put("documents/design", people.file("lib/old.py", ""))
    story = start().prepared()
    people.edits.clear()
    assert story.answer(people.specify(1)).ok
    story.reviewed()
    people.file("lib/old.py", "unreviewed")
    assert refused(story.run.call("execute")) == ["work_as_reviewed"]


@pytest.mark.parametrize("link", ["code/helper.py", "results"])
def test_a_symlink_is_no_prepared_work_and_no_place_for_outputs(start, link, tmp_path):
    story = start(scope=["**"]).prepared()
    (story.root / link).symlink_to(tmp_path)
    assert refused(story.run.call("submit", WORK)) == ["work_is_plain_files"]


@pytest.mark.parametrize(
    ("edit", "code", "said"),
    [
        (put("settings/0/value", 0.5), "settings_are_decided", "the whole of threshold"),
        (put("settings/0/value", True), "settings_are_decided", "the whole of threshold"),
        (put("settings/0/value", 2**60), "settings_are_decided", "a double holds"),
        (put("settings/0/derivation", "Half of 2."), "settings_are_decided", "derivation is none"),
        (put("settings/0/used_at", " "), "settings_are_decided", "a use site"),
        (put("settings", WORK["settings"][1:]), "settings_are_decided", "threshold has no row"),
        (put("settings", WORK["settings"] * 2), "settings_are_decided", "more than one row"),
        (put("settings", [*WORK["settings"], GUESS]), "settings_are_decided", "not one approved"),
        (put("commands/0/argv/0", "no-such-program"), "commands_can_run", "no program"),
        (put("commands/0/argv/0", "python x.py > y"), "commands_can_run", "no program"),
        (put("commands", [CALL, {"argv": []}]), "commands_can_run", "no program"),
        (put("commands/0/argv/0", "a\0"), "commands_can_run", "NUL"),
        (put("commands/0/cwd", ".."), "commands_can_run", "cwd"),
        (put("commands/0/environment", ["LC_ALL", "HOME"]), "commands_can_run", "HOME has no row"),
        (put("commands", WORK["commands"] * 3), "within_bounds", "max_calls is 2"),
        (put("observations/1/check", "mine"), "every_check_is_observed", "no check mine"),
        (put("observations/1/check", "count"), "every_check_is_observed", "moments has 0"),
        (put("observations/0/path", SCRIPT), "every_check_is_observed", "not a file that"),
        (put("observations/0/pointer", "count"), "every_check_is_observed", "starts with /"),
        (put("observations/0/tolerance", 9), "bad_arguments", "not a field"),
    ],
)
def test_a_submission_keeps_to_what_was_decided(story, edit, code, said):
    reply = story.prepared().run.call("submit", work(edit))
    assert refused(reply) == [code]
    assert said in reply.text


def test_an_environment_decision_needs_a_row_too(story):
    plan = work(put("commands/0/environment", []), settings=WORK["settings"][:1])
    assert "locale has no row" in story.prepared().run.call("submit", plan).text


def test_a_derived_setting_follows_the_approved_derivation(start, people):
    people.edits["threshold"] = put("selection", DERIVED)
    run = start().prepared().run
    assert refused(run.call("submit", WORK)) == ["settings_are_decided"]
    assert run.call("submit", work(put("settings/0/derivation", "Twice the blank."))).ok
    assert any("follows from: Twice the blank." in item for item in run.handoff.checklist)


def test_a_setting_that_does_not_apply_has_no_row(start, people):
    people.edits["threshold"] = put("selection", {"mode": "inapplicable", "reason": "None."})
    run = start().prepared().run
    assert "decided not to apply" in run.call("submit", WORK).text
    assert run.call("submit", work(settings=WORK["settings"][1:])).ok


@pytest.mark.parametrize(("limit", "ok"), [(47, True), (46, False)])
def test_the_input_bound_is_inclusive(start, people, limit, ok):
    people.edits["bounds"] = put("selection/value/max_input_bytes", limit)
    assert start().prepared().run.call("submit", WORK).ok is ok


def test_what_code_cannot_decide_goes_to_the_reviewer(start, people):
    people.edits["bounds"] = put("selection/value", BOUNDS | {"max_memory": "1 GB"})
    plan = work(put("commands/0/argv", [*WORK["commands"][0]["argv"], "--fast"]))
    handoff = start().submitted(TWO_PASS, plan).run.handoff
    for part in (
        "precedence",
        "library defaults",
        "no retry or fallback",
        "for: --fast",
        "bounds/",
    ):
        assert part in " ".join(handoff.checklist)
        assert part in handoff.markdown()


def test_the_work_snapshot_preserves_the_work(story, people):
    snapshot = story.submitted().run.handoff.to_review
    people.file(SCRIPT, "Edited since.")
    listed = story.listed({"path": snapshot})
    plan = people.read(next(path for path in listed if path.endswith("rolebound-work.json")))
    [script] = plan["files"]
    assert (script["path"], (people.root / script["kept"]).read_text()) == (SCRIPT, TWO_PASS)
    assert plan["commands"] == [WORK["commands"][0] | {"cwd": "."}]
    assert (plan["runtime"], plan["observations"]) == (WORK["runtime"], WORK["observations"])
    assert {script["kept"], "data/readings.csv"} <= set(listed)
    assert ".vibe2spec/records/step/summarise/r1.json" in people.reach(snapshot)


def test_nothing_runs_before_the_review(story):
    for reach in (lambda: story, story.prepared, story.submitted):
        run = reach().run
        assert refused(run.judge_tool("bash", {}, executes())) == ["not_permitted"]
        assert refused(run.call("execute")) == ["out_of_turn"]
    assert refused(run.judge_tool("write_file", {"path": SCRIPT})) == ["not_permitted"]
    assert story.review().ok
    assert "Call execute" in run.judge_tool("bash", {}, executes()).text


@pytest.mark.parametrize(
    ("options", "edit", "code"),
    [
        ({"by": "worker"}, None, "review_is_independent"),
        ({"by": "planner"}, None, "review_is_independent"),
        ({"by": "specification-reviewer"}, None, "review_is_independent"),
        ({}, lambda r: r["content"]["artifact_authors"].pop(), "review_is_independent"),
        ({}, DRAFT, "review_is_independent"),
        ({"workers": []}, None, "reviews_this_snapshot"),
        ({"phase": "results"}, None, "reviews_this_snapshot"),
        ({}, put("outcome", "fine"), "reviews_this_snapshot"),
    ],
)
def test_a_review_must_be_independent_and_of_this_work(story, people, options, edit, code):
    people.edits = {"review-": edit} if edit else {}
    assert refused(story.submitted().review(**options)) == [code]
    assert story.state == "awaiting_review"


def test_open_findings_send_the_work_back_and_an_old_review_does_not_carry_over(story, people):
    first = story.submitted().run.handoff.to_review
    passing = people.review("pre_execution", first, workers=["worker"])
    people.edits["review-"] = put("outcome", "pass")
    assert "Close the file." in story.review(finding="Close the file.").text
    assert story.state == "preparing"
    story.submitted(TWO_PASS + "# closed\n")
    assert refused(story.decide("review", passing)) == ["reviews_this_snapshot"]


@pytest.mark.parametrize("moment", ["prepared", "reviewed"])
def test_an_output_that_appeared_earlier_is_reported_and_never_authorised(story, people, moment):
    right = '{"count": 4, "moments": [5.125, 0.8732125]}'
    getattr(story, moment)("pass")
    people.file(OUTPUT, right)
    assert OUTPUT in story.section("Unauthorised outputs")
    if moment == "prepared":
        story.reviewed("pass")
    assert story.run.call("execute").ok
    assert {each["outcome"] for each in story.attempt()["check_results"]} == {"unable_to_determine"}
    copy = story.section("Unauthorised outputs").split()[-1].removesuffix(".")
    assert (people.root / copy).read_text() == right


def test_a_former_write_path_that_is_now_an_input_is_left_alone(start, people):
    people.edits["summary-unit"] = put("write_paths", [OUTPUT, "data/blank.csv"])
    story = start().prepared()
    people.edits = {"summarise": put("input_refs", [people.file("data/blank.csv", "0.1")])}
    assert story.answer(people.specify(1)).ok
    assert story.submitted().review().ok
    assert (people.root / "data/blank.csv").read_text() == "0.1"


def test_work_that_no_review_could_name_is_not_submitted(story, monkeypatch):
    story.prepared()
    monkeypatch.setattr(graph, "MAX_FILES", len(story.people.reach(story.project)) + 1)
    assert "No review could name this work" in story.run.call("submit", WORK).text
    assert story.state == "preparing"
