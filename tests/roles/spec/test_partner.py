"""Two runs, each in its own copy of the workspace."""

import shutil

import pytest

from examples import spec_people
from rolebound import BriefError
from tests.roles.spec.support import (
    ONE_PASS,
    ROUND,
    SCRIPT,
    TWO_PASS,
    Meddlers,
    Story,
    both,
    paired_work,
    put,
    refused,
    work,
)

OUTPUT = "results/summary.json"
OTHERWISE = TWO_PASS + "# written another way\n"


@pytest.fixture
def pair(people, tmp_path):
    def pair(respecify=None, worker="right"):
        project, there = people.specify(1, paired=True), Meddlers(tmp_path / "copy")
        if respecify:
            respecify(there)
            there.specify(1, paired=True)
        else:
            shutil.copytree(people.root, there.root)
        left = Story(people, project, "left", partner=there.root)
        return left, Story(there, project, worker, partner=people.root)

    return pair


def meet(left, right):
    return left.decide("pair", right.run.handoff.attempts[-1])


def shifted(amount):
    return TWO_PASS.replace("mean(kept)", f"mean(kept) + {amount}")


def test_a_paired_step_needs_a_partner_with_a_workspace_of_its_own(people):
    project = people.specify(1, paired=True)
    with pytest.raises(BriefError, match="overlaps"):
        Story(people, project, partner=people.root / "copy")
    assert refused(Story(people, project).run.call("begin")) == ["host_gave_paths"]


@pytest.mark.parametrize("name", ["", "threshold"])
def test_the_direct_rule_is_an_approved_decision(pair, name):
    reply = pair()[0].prepared().run.call("submit", work(put("observations/0/pairwise", name)))
    assert refused(reply) == ["every_check_is_observed"]


def test_neither_reads_the_other_until_both_are_fixed(pair):
    left, right = pair()
    (left.root / "door").symlink_to(right.root)
    for path in (f"../copy/{SCRIPT}", str(right.root / OUTPUT), "..", f"door/{SCRIPT}"):
        assert refused(left.run.judge_tool("grep", {"path": path})) == ["keeps_to_own_workspace"]
    (left.root / "door").unlink()
    assert left.run.judge_tool("grep", {"path": "."}).ok

    left.executed()
    assert not left.run.judge_tool("grep", {"path": "../copy"}).ok
    assert refused(left.decide("review", left.project)) == ["out_of_turn"]
    assert meet(left, right.executed(OTHERWISE)).ok
    assert left.run.judge_tool("grep", {"path": "../copy"}).ok


def test_the_reviewer_confirms_which_direct_rule_each_check_takes(pair):
    checklist = pair()[0].submitted().run.handoff.checklist
    assert "The decision counts-agree is meant for the two runs' count." in checklist


def test_a_partners_failed_attempt_is_refused_though_its_checks_pass(pair, people):
    people.edits["summary-unit"] = put("write_paths", [OUTPUT, "log.json"])
    left, right = pair()
    right.executed(TWO_PASS + "open('log.json', 'w').write('{')")
    assert right.state == "preparing"
    assert refused(meet(left.executed(), right)) == ["partner_run_is_sound"]


def test_outputs_that_differ_are_listed_in_place_when_each_has_its_own_path(pair):
    """Upstream wants every declared output in each run's snapshot, and only write paths besides."""
    left, right = pair()
    for story, code in ((left, TWO_PASS), (right, ONE_PASS)):
        story.people.file("code/round.py", ROUND)
        story.executed(code, paired_work(f"results/{story.worker}.json"))
    assert meet(left, right).ok
    runs = [left.record(ref["path"]) for ref in left.record(left.accepted())["run_refs"]]
    assert [left.listed(run["output_snapshot_ref"]) for run in runs] == [
        ["results/left.json", OUTPUT],
        ["results/right.json", OUTPUT],
    ]
    assert runs[0]["check_results"][1]["observed"] != runs[1]["check_results"][1]["observed"]
    assert not left.section("Unauthorised outputs")
    assert not left.section("Outputs that differ")


def test_a_partners_output_never_replaces_ours_and_the_handoff_warns_of_upstream(pair):
    left, right = pair()
    ours = left.executed().people.ref(OUTPUT)
    assert meet(left, right.executed(shifted(1e-13))).ok
    assert left.people.ref(OUTPUT) == ours
    assert f"different bytes at {OUTPUT}" in left.section("Outputs that differ")


@pytest.mark.parametrize(("code", "revision"), [(OTHERWISE, "r2"), (shifted(1e-13), "r1")])
def test_the_comparison_has_each_runs_correctness_and_the_direct_result(pair, code, revision):
    left, right = pair()
    assert meet(left.executed(), right.executed(code)).ok
    [comparison] = map(left.record, left.run.handoff.comparisons)
    assert [actor["context_id"] for actor in comparison["worker_contexts"]] == ["left", "right"]
    assert comparison["run_refs"][1]["path"].endswith(f"{revision}.json")
    ours, theirs = (each["results"] for each in comparison["correctness_results"])
    assert theirs == right.attempt()["check_results"]
    direct = comparison["pairwise_results"][1]
    assert direct["observed"] == {"left": ours[1]["observed"], "right": theirs[1]["observed"]}
    assert (direct["outcome"], comparison["rules"][1]["pairwise_rule"]["tolerance"]) == (
        "pass",
        1e-12,
    )
    assert refused(left.review("results", workers=["left"])) == ["reviews_this_snapshot"]
    both_works = left.listed(left.record(left.accepted())["work_snapshot_ref"])
    assert right.attempt()["work_snapshot_ref"]["path"] in both_works


@pytest.mark.parametrize(
    ("code", "said"), [(shifted(1e-7), "Compared directly, moments"), ("1 / 0", "r1.json, count")]
)
def test_runs_that_disagree_or_are_wrong_end_with_their_comparison(pair, code, said):
    left, right = pair()
    assert meet(left.executed(), right.executed(code)).ok
    assert left.run.status == "blocked"
    assert said in left.section("Comparison")
    assert left.record(left.run.handoff.comparisons[0])["mode"] == "paired"


@pytest.mark.slow
def test_a_worker_that_has_seen_the_other_does_not_prepare_again(pair):
    left, right = pair()
    meet(left.executed(), right.executed(OTHERWISE))
    assert left.review("results", finding="Redo it.").ok
    assert left.run.status == "blocked"


def test_inputs_that_only_share_a_seed_are_refused(pair, monkeypatch):
    def regenerate(_):
        monkeypatch.setattr(spec_people, "READINGS", spec_people.READINGS.replace("0.2", "0.3"))

    left, right = pair(regenerate)
    reply = meet(left.executed(), right.executed(OTHERWISE))
    assert "same_specification_and_inputs" in refused(reply)
    assert "Sharing a seed is not enough" in reply.text


@pytest.mark.slow
def test_different_specifications_are_refused(pair):
    left, right = pair(lambda there: there.edits.update(summarise=put("title", "Another")))
    assert "different specifications" in meet(left.executed(), right.executed(OTHERWISE)).text


def test_one_context_cannot_be_both_workers(pair):
    left, right = pair(worker="left")
    assert refused(meet(left.executed(), right.executed(OTHERWISE))) == ["separate_contexts"]


@pytest.mark.slow
def test_a_worker_cannot_have_reviewed_the_other(pair):
    left, right = pair()
    right.submitted(OTHERWISE).review(by="left")
    right.run.call("execute")
    assert refused(meet(left.executed(), right)) == ["separate_contexts"]


def test_the_two_reviews_need_different_ids_while_one_can_still_be_renamed(pair):
    left, right = pair()
    path = left.people.review("pre_execution", left.submitted().run.handoff.to_review)
    right.people.file(path, "{}")
    assert "another id" in left.decide("review", path).text


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        put("check_results/0/observed", 5),
        put("/lifecycle", "draft"),
        put("calls", 1),
        both(put("/author/context_id", "other"), put("worker/context_id", "other")),
        lambda r: r["content"].update(work_snapshot_ref=r["content"]["spec_snapshot_ref"]),
    ],
)
def test_the_partners_record_is_checked_and_not_believed(pair, edit):
    left, right = pair()
    path = right.executed(OTHERWISE).run.handoff.attempts[-1]
    edit(record := right.people.read(path))
    right.people.save(path, record)
    assert refused(meet(left.executed(), right)) == ["partner_run_is_sound"]
