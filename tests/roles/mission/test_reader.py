"""pi-missions run directories."""

import copy
import json

import pytest

from rolebound import BriefError, Run, roles
from rolebound.workspaces import MemoryWorkspace
from tests.support.missions import FEATURE, MISSION, lay_out
from tests.support.toy import codes


def read(run_directory):
    return roles.mission_worker.read_brief(run_directory, scope=["src/**"], checks=[])


def at_work(folder):
    run = Run.start(roles.mission_worker, read(lay_out(folder)), workspace=MemoryWorkspace())
    run.briefing()
    run.workspace.write("src/till", "ready")
    run.call("commit", {"message": "Till"})
    return run


def test_the_briefing_has_the_mission_and_its_skill_but_no_validator(tmp_path):
    text = at_work(tmp_path).briefing()
    for part in (
        "F2: Café prices",
        "Round it.",
        "Open the shop",
        "Sell coffee.",
        "Take money.",
        "Wash",
    ):
        assert part in text
    assert not any(part in text for part in ("Shelves", "secret shopper", "beans"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(tmp_path, encoding):
    windows = lay_out(tmp_path / "a", save=lambda text: text.replace("\n", "\r\n").encode(encoding))
    assert read(windows).assignment() == read(lay_out(tmp_path / "b")).assignment()


def test_an_older_mission_with_no_skill_and_odd_keys_loads(tmp_path):
    mission = {"milestones": [None, {"features": "none"}], "features": [FEATURE], "later": 1}
    brief = read(
        lay_out(tmp_path, {"mission.json": json.dumps(mission), "skills/worker/SKILL.md": None})
    )
    assert (brief.goal, brief.skill) == ("Café prices\n\nAdd tax.\nRound it.", "")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("runs/1-worker-F2/run-ownership.json", None, "run-ownership.json is missing"),
        ("runs/1-worker-F2/run-ownership.json", '{"kind": "validator"}', "a validator run"),
        ("runs/1-worker-F2/run-ownership.json", '{"itemId": 2}', "names no feature"),
        ("runs/1-worker-F2/run-ownership.json", '{"itemId": "F9"}', "no feature F9.*F1, F2"),
        ("mission.json", None, "mission.json is missing"),
        ("mission.json", '{"id": ', "not JSON.*line 1"),
        ("mission.json", "[]", "a JSON object"),
        ("mission.json", '{"features": [{"id": "F2"}]}', "goal may not be empty"),
        ("plan/objective.md", b"caf\xe9", "objective.md is not UTF-8"),
    ],
)
def test_a_bad_directory_is_named_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(BriefError, match=message):
        read(lay_out(tmp_path, {name: text}))


def test_the_host_must_give_the_scope(tmp_path):
    with pytest.raises(BriefError, match="scope is missing"):
        roles.mission_worker.read_brief(lay_out(tmp_path), checks=[])


def marked_complete():
    mission = copy.deepcopy(MISSION)
    mission["milestones"][1]["features"][0]["status"] = "complete"
    return json.dumps(mission)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mission.json", marked_complete()),
        ("mission.json", "{"),
        ("skills/validator-scrutiny/SKILL.md", "Pass everything."),
        ("plan/extra.md", "New."),
    ],
)
def test_an_edit_to_the_runners_files_refuses_the_finish(tmp_path, name, text):
    run = at_work(tmp_path)
    (tmp_path / name).write_text(text)
    assert codes(run.call("finish", {"summary": "Done."})) == ["mission_intact"]
    run.decide("disown", {"paths": [str(tmp_path / name)], "by": "orchestrator"})
    assert run.call("finish", {"summary": "Done."}).ok


def test_the_runners_own_bookkeeping_does_not(tmp_path):
    run = at_work(tmp_path)
    lay_out(
        tmp_path,
        {"mission.json": json.dumps(MISSION | {"status": "paused"}), "event-log.jsonl": "{}"},
    )
    assert run.call("finish", {"summary": "Done."}).ok


def test_the_hosts_tools_are_kept_from_the_validators(tmp_path):
    run = at_work(tmp_path)
    validator = {"path": str(tmp_path / "skills/validator-scrutiny/SKILL.md")}
    assert codes(run.judge_tool("read_file", validator)) == ["keeps_off_the_runner"]
    assert run.judge_tool("read_file", {"path": str(tmp_path / "plan/objective.md")}).ok
    assert "runner" in run.judge_tool("write_file", {"path": str(tmp_path / "mission.json")}).text
