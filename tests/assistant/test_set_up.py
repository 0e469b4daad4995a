"""What init, doctor and uninstall do to the baseline."""

from tests.assistant.support import CHECK, FREE, WRONG, git

INIT = ("init", "--yes", "--agent", "claude")


def test_init_again_takes_in_new_settings_and_no_unproven_work(project, agent):
    project.ok(*INIT)
    agent.leave_unproven()
    agent.prompt()
    project.ok(*INIT, "--agent", "codex", "--check", "true", "--check", "python3 -B -m unittest")
    assert "unproven: price.py, test_price.py." in project.ok("doctor", "--no-checks").out
    assert agent.is_still_sent_back()
    assert CHECK not in [check["command"] for check in project.brief()["checks"]]


def test_a_change_after_init_is_judged_even_if_no_prompt_was_seen(project, agent):
    project.write("draft.txt", "The person's own.")
    project.ok(*INIT)
    assert agent.stop() == FREE
    project.write("price.py", WRONG)
    assert agent.stop().veto


def test_uninstall_forgets_the_baseline(project):
    project.ok(*INIT)
    assert git(project, "for-each-ref", "refs/rolebound")
    project.ok("uninstall")
    assert git(project, "for-each-ref", "refs/rolebound") == ""
    assert not list(project.folder.glob(".git/rolebound/watch-*"))
