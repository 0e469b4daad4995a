"""The guards before an attempt, the checks on its commands, its records, and the acceptance."""

import json
import os
import sys

import pytest

from rolebound import ExecutorError, Run
from rolebound.executors import ScriptedExecutor
from rolebound.roles import spec_worker
from rolebound.roles.spec import observations, run_record
from tests.roles.spec.support import (
    DRAFT,
    QUESTION,
    SCRIPT,
    TWO_PASS,
    WORK,
    Story,
    both,
    put,
    refused,
    work,
)

OUTPUT = "results/summary.json"
[CALL] = WORK["commands"]
TWICE = work(commands=[CALL, CALL])


def writing(text):
    return f"open({OUTPUT!r}, 'w').write({text!r})\n"


def outcomes(story):
    return [each["outcome"] for each in story.attempt()["check_results"]]


def kept(story):
    [copy] = story.listed(story.attempt()["output_snapshot_ref"])
    return (story.root / copy).read_text()


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        (SCRIPT, "work_as_reviewed"),
        ("code/new.py", "work_as_reviewed"),
        ("lib/helper.py", "work_as_reviewed"),
        ("**/rolebound-work.json", "work_as_reviewed"),
        (".vibe2spec/records/review/review-of-work-*/r1.json", "work_as_reviewed"),
        ("data/readings.csv", "inputs_as_reviewed"),
    ],
)
def test_any_changed_byte_sends_the_run_back(start, people, pattern, code):
    people.file("lib/helper.py", "")
    story = start().reviewed()
    with next(story.root.glob(pattern), story.root / pattern).open("a") as file:
        file.write(" ")
    assert code in refused(story.run.call("execute"))
    assert story.state == "preparing"
    assert not story.run.handoff.attempts
    assert not (story.root / OUTPUT).exists()


def test_a_changed_program_sends_the_run_back(story, tmp_path):
    tool = tmp_path / "tool"
    tool.write_text("#!/bin/sh\n")
    tool.chmod(0o755)
    story.reviewed("", work(put("commands/0/argv/0", str(tool))))
    tool.write_text("#!/bin/sh\necho upgraded\n")
    reply = story.run.call("execute")
    assert (refused(reply), story.state) == (["environment_as_reviewed"], "preparing")
    assert str(tool) in reply.text


@pytest.mark.parametrize(
    ("path", "argument"), [("../tool.py", "{}"), (".vibe2spec/drafts/a.cfg", "--config={}")]
)
def test_a_file_that_an_argument_names_is_watched_wherever_it_is(story, people, path, argument):
    people.file(path, "reviewed")
    story.reviewed("", work(put("commands/0/argv/1", argument.format(path))))
    people.file(path, "unreviewed")
    assert refused(story.run.call("execute")) == ["environment_as_reviewed"]


def test_a_disowned_file_is_watched_but_is_not_the_work(story, people):
    people.file("lib/helper.py", "reviewed")
    assert story.run.decide("disown", {"paths": ["lib"], "by": "user"}).ok
    listed = story.listed({"path": story.submitted().run.handoff.to_review})
    assert not [path for path in listed if path.endswith("helper.py")]
    assert "lib/helper.py" in " ".join(story.run.handoff.checklist)
    assert story.review().ok
    people.file("lib/helper.py", "unreviewed")
    assert refused(story.run.call("execute")) == ["environment_as_reviewed"]


def test_execute_takes_no_parameter(story):
    assert refused(story.reviewed().run.call("execute", {"threshold": 2})) == ["bad_arguments"]


def test_commands_run_as_argv_in_order_with_only_the_approved_environment(story, monkeypatch):
    monkeypatch.setenv("THRESHOLD", "9")
    code = "import os, sys; print(sys.argv[1], sorted(os.environ), os.path.basename(os.getcwd()))"
    first = {"argv": [sys.executable, SCRIPT, "$HOME; true", "1"], "environment": ["LC_ALL"]}
    second = {"argv": ["env"], "cwd": "code"}
    story.executed(code, work(commands=[first, second]))
    assert story.attempt()["environment"]["details"].splitlines()[:2] == [
        "Command 1 exited with 0. stdout: $HOME; true ['LC_ALL'] study",
        "Command 2 exited with 0.",
    ]


def test_a_command_may_run_what_an_earlier_one_built(start, people):
    people.edits["summary-unit"] = put("write_paths", [OUTPUT, "build/tool"])
    build = "import os; open('build/tool', 'w').write('#!/bin/sh\\necho built')\n"
    code = f"{TWO_PASS}{build}os.chmod('build/tool', 0o755)"
    story = start().executed(code, work(commands=[CALL, {"argv": ["build/tool"]}]))
    assert "stdout: built" in story.attempt()["environment"]["details"]


def test_the_run_record_says_what_happened(start):
    story = start(options={"clock": lambda: 86400.5}).executed()
    record = story.attempt()
    [command] = record["commands"]
    assert [command["program"], *command["args"]] == CALL["argv"]
    assert [row["name"] for row in command["environment"]] == ["LC_ALL"]
    threshold = record["effective_settings"][0]
    assert threshold["decision_ref"]["path"].endswith("decision/threshold/r1.json")
    assert threshold["source"] == f"command line (used at {SCRIPT}, the filter)"
    assert sys.executable in record["environment"]["runtime"]
    assert os.uname().release in record["environment"]["platform"]
    assert record["started_at"] == record["finished_at"] == "1970-01-02T00:00:00Z"
    size = (story.root / OUTPUT).stat().st_size
    assert list(record["resource_use"].values())[1:] == [47, size, 1]
    assert record["resource_use"]["elapsed_ms"] > 0
    assert story.listed(record["input_snapshot_ref"]) == ["data/readings.csv"]
    assert story.listed(record["output_snapshot_ref"]) == [OUTPUT]
    count, moments = record["check_results"]
    assert (count["observed"], moments["observed"]) == (4, pytest.approx([5.125, 0.87321246]))
    assert outcomes(story) == ["pass", "pass"]


@pytest.mark.parametrize(
    ("code", "bounds", "said"),
    [
        ("open('code/cache.txt', 'w')", {}, "outside write_paths: code/cache.txt"),
        ("open(b'caf\\xe9', 'w')", {}, "outside write_paths: caf"),
        ("import os; os.remove('docs/overview.md')", {}, "changed an input or a record"),
        ("open('data/readings.csv', 'a').write('g,9')", {}, "data/readings.csv has changed"),
        ("", {"max_output_bytes": 3}, "It used 4, over the max_output_bytes of 3"),
        ("import time; time.sleep(60)", {"max_elapsed_ms": 900}, "over the max_elapsed_ms"),
    ],
)
def test_going_beyond_the_approval_stops_the_run_and_keeps_the_evidence(
    start, people, code, bounds, said
):
    people.edits["bounds"] = lambda record: record["content"]["selection"].update(value=bounds)
    story = start().executed(writing('{"a"') + code, TWICE)
    assert story.run.status == "blocked"
    assert said in story.section("Attempts")
    record = people.read(story.run.handoff.attempts[0])["content"]
    assert said in record["environment"]["details"]
    assert len(record["commands"]) == record["resource_use"]["calls"] == 1
    [copy] = story.listed(record["output_snapshot_ref"])
    assert (story.root / copy).read_text() == (story.root / OUTPUT).read_text() == '{"a"'


def test_a_change_to_an_input_outside_the_workspace_stops_the_run(start, people, tmp_path):
    outside = str(tmp_path.resolve() / "blank.csv")
    people.edits["summarise"] = put("input_refs", [people.file(outside, "0.1")])
    story = start(external=[outside]).executed(f"{TWO_PASS}open({outside!r}, 'w')")
    assert story.run.status == "blocked"


def test_a_failed_command_is_recorded_and_never_retried(story):
    crashing = writing('{"count": 4') + "1 / 0"
    story.executed(crashing, TWICE)
    assert "ZeroDivisionError" in story.attempt()["environment"]["details"]
    assert len(story.attempt()["commands"]) == 1
    assert [each["observed"] for each in story.attempt()["check_results"]] == [None, None]
    assert kept(story) == '{"count": 4'

    assert refused(story.run.call("execute")) == ["out_of_turn"]
    reworded = work(put("settings/0/source", "argv"), commands=[CALL, CALL])
    assert refused(story.run.call("submit", reworded)) == ["is_no_retry"]


def test_a_correction_needs_a_fresh_review_and_every_record_stays_valid(story):
    story.executed(TWO_PASS.replace("stdev", "pstdev"))
    assert (outcomes(story), story.state) == (["pass", "fail"], "preparing")
    story.submitted()
    assert refused(story.run.call("execute")) == ["out_of_turn"]
    assert story.review().ok
    assert story.run.call("execute").ok
    story.accepted()
    first, second = map(story.record, story.run.handoff.attempts)
    assert first["pre_execution_review_ref"] != second["pre_execution_review_ref"]
    assert not story.section("Unauthorised outputs")


def test_a_new_decision_allows_the_same_work_again(story, people):
    story.executed("1 / 0")
    assert story.answer(people.specify(1)).ok
    assert story.submitted("1 / 0").state == "awaiting_review"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"count": 4}', "has nothing at /moments"),
        ('{"count": 4, "moments": [NaN, 1]}', "#/moments/0"),
        ('{"count": 4, "moments": ' + "[" * 60 + "]" * 60 + "}", "too large or deep"),
    ],
)
def test_what_cannot_be_observed_is_unresolved(story, text, said):
    moments = story.executed(writing(text)).attempt()["check_results"][1]
    assert (moments["outcome"], moments["observed"]) == ("unable_to_determine", None)
    assert said in moments["detail"]
    assert story.state == "preparing"


def test_an_output_too_large_to_parse_is_not_observed(story, monkeypatch):
    monkeypatch.setattr(observations, "MAX_JSON_BYTES", 10)
    assert outcomes(story.executed()) == ["unable_to_determine"] * 2


def test_an_output_that_no_record_could_list_fails_the_attempt(story):
    story.executed(TWO_PASS.replace('{"count"', '{"kind": "table", "schema_version": 3, "count"'))
    assert story.state == "preparing"
    assert f"{OUTPUT}#/schema_version" in story.section("Attempts")


def test_every_declared_output_must_be_written(start, people):
    def second_output(record):
        outputs = record["content"]["outputs"]
        outputs.append(outputs[0] | {"id": "plot", "path": "plot.svg"})

    people.edits = {"summarise": second_output}
    people.edits["summary-unit"] = put("write_paths", [OUTPUT, "plot.svg"])
    story = start().executed()
    assert (outcomes(story), story.state) == (["pass", "pass"], "preparing")
    assert "plot.svg was not written" in story.section("Attempts")


@pytest.mark.parametrize(("text", "outcome"), [("4\n", "pass"), ("4", "fail")])
def test_an_exact_bytes_check_compares_the_whole_file(start, people, text, outcome):
    rule = {"category": "exact_bytes"}
    people.edits["summarise"] = both(put("checks/0/rule", rule), put("checks/0/expected", "4\n"))
    people.edits["summary-unit"] = put("write_paths", [OUTPUT, "count.txt"])
    plan = work(put("observations/0", {"check": "count", "path": "count.txt"}))
    story = start().executed(f"{TWO_PASS}open('count.txt', 'w').write({text!r})", plan)
    assert outcomes(story) == [outcome, "pass"]


def failing_with(error):
    def handler(command):
        with open(os.path.join(command.cwd, OUTPUT), "w") as file:
            file.write("part")
        raise error

    return ScriptedExecutor(handler)


def test_a_command_that_the_executor_cannot_finish_is_a_failed_attempt(start):
    story = start(options={"executor": failing_with(ExecutorError("No such machine."))}).executed()
    assert "unresolved: No such machine." in story.attempt()["environment"]["details"]
    assert story.state == "preparing"


def test_an_interrupted_attempt_is_recorded_on_resume_and_not_repeated(start):
    executor = failing_with(KeyboardInterrupt())
    story = start(options={"executor": executor}).reviewed()
    with pytest.raises(KeyboardInterrupt):
        story.run.call("execute")
    story.run = Run.resume(spec_worker, story.run.id, **story.options)
    assert refused(story.run.call("execute")) == ["out_of_turn"]
    assert len(executor.commands) == 1
    assert "Unresolved: the attempt was interrupted" in story.attempt()["environment"]["details"]
    assert kept(story) == "part"


@pytest.mark.parametrize("then", ["execute", "give_up"])
def test_an_attempt_whose_record_could_not_be_written_gets_it_later(story, then):
    story.reviewed()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run_record, "_write_record", lambda *_: (story.root / "no/disk").read_bytes())
        assert "effect_failed" in story.run.call("execute").text
    written = (story.root / OUTPUT).stat().st_mtime_ns
    arguments = {"status": "failed", "reason": "The disk is full."} if then == "give_up" else {}
    assert story.run.call(then, arguments).ok
    assert outcomes(story) == ["pass", "pass"]
    assert (story.root / OUTPUT).stat().st_mtime_ns == written


def test_an_observe_only_run_never_records_unreviewed_work_as_passing(start, people):
    story = start(options={"observe_only": True}).reviewed()
    people.file(SCRIPT, TWO_PASS + "# edited\n")
    assert story.run.call("execute").ok
    assert outcomes(story) == ["unable_to_determine"] * 2


def test_only_a_results_review_and_then_the_users_acceptance_finish_the_step(story, people):
    before = {path: people.ref(path) for path in people.reach(story.project)}
    story.executed()
    assert (story.run.status, story.run.handoff.status) == ("waiting", "blocked")
    assert refused(story.decide("accept", story.project)) == ["out_of_turn"]
    assert refused(story.review("results", by="pre_execution-reviewer")) == [
        "review_is_independent"
    ]
    acceptance = story.accepted()
    assert story.run.status == story.run.handoff.status == "complete"
    assert story.run.handoff.files_changed == (SCRIPT,)
    assert before == {path: people.ref(path) for path in before}

    records = people.graph(acceptance).records.values()
    written = {r.kind for r in records if r.author.context_id in ("worker", "rolebound")}
    assert written == {"snapshot", "run", "comparison"}
    [comparison] = map(story.record, story.run.handoff.comparisons)
    assert (comparison["mode"], comparison["pairwise_results"]) == ("single", [])
    assert comparison["correctness_results"][0]["results"] == story.attempt()["check_results"]


def test_a_failing_results_review_sends_the_work_back(story):
    assert story.executed().review("results", finding="Round it.").ok
    story.executed(TWO_PASS.replace("out)", "out, indent=1)")).accepted()
    first, second = story.run.handoff.attempts
    assert (first[-7:], second[-7:]) == ("r1.json", "r2.json")
    assert story.record(first)["check_results"][0]["outcome"] == "pass"


def test_results_that_changed_cannot_be_reviewed(story, people):
    story.executed()
    people.file(OUTPUT, json.dumps({"count": 5}))
    assert refused(story.review("results")) == ["reviews_this_snapshot"]


@pytest.mark.parametrize(
    "edit",
    [
        DRAFT,
        put("/author/context_id", "worker"),
        put("comparison_refs", []),
        put("step_revision", 2),
    ],
)
def test_the_acceptance_must_be_the_users_and_of_these_results(story, people, edit):
    story.executed().review("results")
    people.edits["summary-acceptance"] = edit
    record = people.accept(story.run.handoff.to_accept)
    assert refused(story.decide("accept", record)) == ["accepts_these_results"]


def test_code_edited_after_it_ran_is_not_accepted(story, people):
    story.executed().review("results")
    people.file(SCRIPT, "Tidied.")
    record = people.accept(story.run.handoff.to_accept)
    assert story.run.decide("disown", {"paths": [SCRIPT], "by": "user"}).ok
    assert refused(story.decide("accept", record)) == ["accepted_work_is_in_place"]


def test_what_people_write_meanwhile_does_not_bar_acceptance_once_disowned(story, people):
    story.executed().review("results")
    paths = [people.file(path, "The user's.")["path"] for path in ("progress.md", "code/plot.py")]
    record = people.accept(story.run.handoff.to_accept)
    assert refused(story.decide("accept", record)) == ["accepted_work_is_in_place"]
    assert story.run.decide("disown", {"paths": paths, "by": "user"}).ok
    assert story.decide("accept", record).ok


def test_results_that_the_user_does_not_want_are_kept_and_a_new_run_starts_over(story, people):
    story.executed().review("results")
    assert refused(story.run.call("ask", QUESTION)) == ["out_of_turn"]
    assert story.run.call("give_up", {"status": "blocked", "reason": "Declined."}).ok
    again = Story(people, people.specify(1)).executed()
    assert OUTPUT in again.section("Unauthorised outputs")
    again.accepted()
