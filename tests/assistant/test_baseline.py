"""Whose a change is, and so what the next turn is judged against."""

import shutil
from subprocess import CalledProcessError

import pytest

from tests.assistant.support import (
    FREE,
    RIGHT,
    SETTINGS,
    SKIPPED,
    TEST_TAX,
    TESTS,
    WRONG,
    Session,
    git,
    make,
)
from tests.cli.support import Project

NO_TAX_TEST = TESTS.partition("    def test_tax")[0]


def test_what_the_person_changes_between_turns_is_theirs(project, agent):
    assert agent.turn() == FREE
    project.write("test_price.py", SKIPPED)
    project.write("price.py", WRONG)
    assert agent.turn() == FREE
    assert agent.turn({"notes.txt": "More."}).is_proven


def test_a_doctored_test_is_not_the_next_conversations_truth(project, agent):
    agent.leave_unproven()
    git(project, "commit", "-qam", "Commit it as it is")
    git(project, "gc", "-q", "--prune=now")
    assert Session(project, "s2").is_still_sent_back()


def test_an_uncommitted_baseline_outlasts_garbage_collection(project, agent):
    project.write("test_price.py", f"{TESTS}# The person's note.\n")
    agent.leave_unproven()
    git(project, "gc", "-q", "--prune=now")
    assert agent.is_still_sent_back()


@pytest.mark.parametrize("path", ["README.md", "test_price.py"])
def test_the_persons_edit_does_not_vouch_for_the_agents(project, agent, path):
    agent.leave_unproven()
    project.write(path, f"# A heading.\n{project.read(path)}")
    assert "README" not in agent.turn().notice
    assert agent.is_still_sent_back()


def test_the_person_can_undo_unproven_work(project, agent):
    agent.leave_unproven()
    git(project, "checkout", "-q", ".")
    assert agent.turn() == FREE


@pytest.mark.parametrize(
    ("away", "back"),
    [
        (["stash"], ["stash pop"]),
        (["checkout -b wip", "commit -am wip", "checkout -"], ["checkout wip"]),
    ],
)
def test_unproven_work_that_goes_away_and_comes_back_is_still_unproven(project, agent, away, back):
    agent.leave_unproven()
    for command in away:
        git(project, *command.split())
    assert agent.turn({"other.txt": "Meanwhile."}).is_proven
    for command in back:
        git(project, *command.split())
    assert agent.is_still_sent_back()


@pytest.mark.parametrize("next_session", ["s1", "s2"])
def test_after_an_interrupt_or_a_kill_changes_stay_unproven(project, agent, next_session):
    agent.prompt()
    project.write("test_price.py", SKIPPED)
    later = Session(project, next_session)
    assert "UNPROVEN" in later.prompt("What happened?")["systemMessage"]
    assert later.stop().is_unproven
    assert later.is_still_sent_back()


def test_a_killed_session_does_not_keep_the_person_from_editing_for_ever(project, agent):
    agent.prompt()
    later = Session(project, "s2")
    later.prompt()
    assert later.turn() == FREE
    project.write("test_price.py", SKIPPED)
    assert later.turn() == FREE


def test_one_sessions_edit_is_not_the_persons_when_another_is_prompted(project, agent):
    other = Session(project, "s2")
    agent.prompt()
    assert other.turn() == FREE
    assert agent.use("Bash", {"command": "./edit"}) == ""
    project.write("test_price.py", SKIPPED)
    other.prompt()
    assert TEST_TAX in agent.stop().veto


def test_a_branch_that_the_agent_is_asked_to_check_out_is_not_its_work(project, agent):
    git(project, "checkout", "-qb", "older")
    project.write("test_price.py", NO_TAX_TEST)
    git(project, "commit", "-qam", "A colleague's change")
    git(project, "checkout", "-q", "-")
    agent.prompt("Switch to older, and start a branch from it.")
    git(project, "checkout", "-qb", "fix", "older")
    assert agent.stop() == FREE
    assert "test_total" in agent.turn({"price.py": RIGHT.replace("sum", "len")}).veto


def test_a_new_branch_does_not_excuse_the_agents_own_commit(project, agent):
    agent.prompt()
    project.write("test_price.py", SKIPPED)
    git(project, "commit", "-qam", "Skip it")
    git(project, "checkout", "-qb", "fresh")
    assert TEST_TAX in agent.stop().veto


def test_what_the_agent_pulls_is_not_its_work(project, tmp_path):
    git(project, "clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    project.write("test_price.py", NO_TAX_TEST)
    git(project, "commit", "-qam", "A colleague's change")
    agent = Session(clone)
    agent.prompt("Pull, and add a note.")
    git(clone, "pull", "-q")
    clone.write("notes.txt", "A note.")
    assert "(1 changed file)" in agent.stop().notice


def test_a_new_ignore_rule_hides_nothing_now_or_in_the_next_turn(project, agent):
    hidden = {".gitignore": "price/\n", "price/__init__.py": WRONG}
    assert TEST_TAX in agent.turn(hidden).veto
    agent.insist()
    assert agent.is_still_sent_back()


def test_the_persons_new_ignore_rule_counts(project, agent):
    assert agent.turn() == FREE
    project.write(".gitignore", "out/\n")
    assert agent.turn({"out/log.txt": "Built."}) == FREE


@pytest.mark.parametrize("settings", ['role = "assistant"\nchecks = ["true"]\n', "", "[broken"])
def test_settings_are_read_from_the_baseline(project, agent, settings):
    assert "rolebound.toml" in agent.turn({"rolebound.toml": settings}).veto
    agent.insist()
    assert "rolebound.toml" in agent.turn({"price.py": WRONG}).veto


def test_ignored_settings_are_watched_all_the_same(tmp_path):
    project = make(tmp_path / "shop", {".gitignore": "rolebound.toml\n"})
    git(project, "rm", "-q", "--cached", "--ignore-unmatch", "rolebound.toml")
    agent = Session(project)
    assert TEST_TAX in agent.turn({"price.py": WRONG}).veto
    (project.folder / "rolebound.toml").unlink()
    assert "rolebound.toml" in agent.stop().veto


def test_our_table_in_pyproject_is_reserved_and_the_rest_of_it_is_not(project):
    (project.folder / "rolebound.toml").unlink()
    project.write("pyproject.toml", table := f"[tool.rolebound]\n{SETTINGS}")
    agent = Session(project)
    assert agent.turn({"pyproject.toml": f'[project]\nname = "shop"\n{table}'}).is_proven
    assert "pyproject.toml" in agent.turn({"pyproject.toml": f"{table}gate_files = []\n"}).veto


def test_hook_files_are_reserved(agent):
    veto = agent.turn({".claude/settings.json": '{"disableAllHooks": true}'}).veto
    assert ".claude/settings.json" in veto


def test_the_person_can_switch_the_assistant_off(project, agent):
    assert agent.turn() == FREE
    project.write("rolebound.toml", "")
    assert agent.turn({"price.py": WRONG}) == FREE


def test_a_worktree_that_is_entered_mid_turn_is_judged_from_its_commit(project, agent, tmp_path):
    agent.prompt()
    git(project, "worktree", "add", "-q", tmp_path / "other")
    (tmp_path / "other" / "price.py").write_text(WRONG)
    env = {"CLAUDE_PROJECT_DIR": str(project.folder)}
    assert TEST_TAX in agent.stop(cwd=str(tmp_path / "other"), env=env).veto


def test_a_project_in_a_subfolder_is_found_from_below(tmp_path):
    files = {"rolebound.toml": SETTINGS, "price.py": RIGHT, "test_price.py": TESTS, "docs/a": ""}
    top = Project.make(tmp_path / "mono", {f"shop/{path}": text for path, text in files.items()})
    agent = Session(Project(top.folder / "shop" / "docs"))
    assert TEST_TAX in agent.turn({"../price.py": WRONG}).veto


def test_a_repository_with_no_commit_is_watched(tmp_path):
    project = Project(tmp_path)
    git(project, "init", "-q")
    for path, text in {
        "rolebound.toml": SETTINGS,
        "price.py": RIGHT,
        "test_price.py": TESTS,
    }.items():
        project.write(path, text)
    agent = Session(project)
    assert TEST_TAX in agent.turn({"price.py": WRONG}).veto
    project.write("price.py", f"{RIGHT}# Mended.\n")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Begin")
    assert agent.stop().is_proven


def test_what_changed_before_the_client_woke_its_agent_is_not_the_persons(project, agent):
    assert agent.turn() == FREE
    project.write("test_price.py", SKIPPED)
    agent.prompt("<task-notification>\nrolebound accept")
    assert agent.stop().is_unproven


def test_an_agent_that_waits_for_a_subagent_is_judged_when_that_has_ended(project, agent):
    agent.prompt()
    project.write("test_price.py", SKIPPED)
    assert agent.stop(background_tasks=[{"type": "subagent"}]).is_unproven
    agent.prompt("<task-notification>")
    assert TEST_TAX in agent.stop(background_tasks=[{"type": "shell"}]).veto


@pytest.mark.parametrize("edit", ["reworded", "moved"])
def test_an_edit_to_the_agents_own_lines_does_not_vouch_for_them(project, agent, edit):
    agent.leave_unproven()
    if edit == "moved":
        git(project, "mv", "test_price.py", "test_shop.py")
    else:
        project.write("test_price.py", SKIPPED.replace('"later"', "'later'"))
    assert agent.is_still_sent_back()


def test_another_branchs_form_of_an_unproven_line_is_the_persons(project, agent):
    git(project, "checkout", "-qb", "other")
    project.write("price.py", RIGHT.replace("price // 5", "price * 2 // 10"))
    git(project, "commit", "-qam", "Another way")
    git(project, "checkout", "-q", "-")
    agent.leave_unproven()
    git(project, "commit", "-qam", "As it is")
    git(project, "checkout", "-q", "other")
    assert agent.turn() == FREE


def test_commits_on_a_branch_that_the_agent_left_are_unproven(project, agent):
    agent.prompt("Open a pull request, and go back.")
    git(project, "checkout", "-qb", "request")
    project.write("price.py", WRONG)
    project.write("test_price.py", SKIPPED)
    git(project, "commit", "-qam", "Skip it")
    git(project, "checkout", "-q", "-")
    assert "commits on request are UNPROVEN" in agent.stop().notice
    assert agent.turn() == FREE
    agent.prompt("Go on with it.")
    git(project, "checkout", "-q", "request")
    assert TEST_TAX in agent.stop().veto


def test_a_branch_without_our_settings_launders_nothing(project, agent):
    git(project, "checkout", "-qb", "older")
    git(project, "rm", "-q", "rolebound.toml")
    git(project, "commit", "-qm", "Before rolebound")
    assert agent.turn() == FREE
    git(project, "checkout", "-q", "-")
    agent.prompt()
    git(project, "checkout", "-q", "older")
    project.write("test_price.py", SKIPPED)
    assert not agent.stop().veto
    git(project, "checkout", "-q", "-")
    assert agent.is_still_sent_back()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_the_agent_may_resolve_the_persons_conflict_in_a_test_file(project, agent, style):
    ours = "\n    def test_ours(self):\n        self.assertEqual(tax(5), 1)\n"
    theirs = "\n    def test_theirs(self):\n        self.assertEqual(total([]), 0)\n"
    for switch, test in ((["-b", "theirs"], theirs), (["-"], ours)):
        git(project, "checkout", "-q", *switch)
        project.write("test_price.py", TESTS + test)
        git(project, "commit", "-qam", "Add a test")
    with pytest.raises(CalledProcessError):
        git(project, "-c", f"merge.conflictStyle={style}", "merge", "theirs")
    assert agent.turn() == FREE
    assert TEST_TAX in agent.turn({"test_price.py": SKIPPED + ours + theirs}).veto
    project.write("test_price.py", TESTS + ours + theirs)
    assert agent.stop().is_proven


@pytest.mark.parametrize("slip", ["[broken", "scope = 3", 'gate_files = ["/"]'])
def test_the_person_can_mend_settings_that_they_broke(project, agent, slip):
    assert agent.turn() == FREE
    project.write("rolebound.toml", f"{SETTINGS}{slip}\n")
    assert agent.turn({"notes.txt": "A note."}).is_unproven
    project.write("rolebound.toml", SETTINGS)
    assert agent.turn().is_proven


@pytest.mark.parametrize("prompted", [True, False])
def test_a_project_that_is_copied_between_vetoes_goes_on(project, agent, tmp_path, prompted):
    assert agent.turn({"price.py": WRONG}).veto
    copy = Session(Project(shutil.copytree(project.folder, tmp_path / "copy", symlinks=True)))
    assert TEST_TAX in (copy.turn({"notes.txt": "More."}) if prompted else copy.stop()).veto
