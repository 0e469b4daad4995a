"""What is accepted, and yet named: at the start of a run, or among its handoff's risks."""

import pytest

from tests.support.proof import (
    FIX,
    LABEL,
    SHOP,
    TOTAL,
    InMemory,
    append,
    edited,
    play,
    risks,
    working,
)

GREEN = edited(SHOP, [FIX])
SWALLOWS = "def test_x():\n    try:\n        assert total(1)\n    except Exception:\n        pass\n"
UNCOLLECTED = "class Checks:\n    def test_x(self):\n        assert total([1]) == 1\n"
UNSHOWN = "No test shows this change, since none went green or was added or changed. "


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (
            append(TOTAL, SWALLOWS),
            f"These new tests have no assertion that can fail: {TOTAL}::test_x.",
        ),
        (
            append(TOTAL, UNCOLLECTED),
            f"These new tests were never run by the checks: {TOTAL}::Checks::test_x.",
        ),
        (append("shop.py", "TAX = 2\n"), f"{UNSHOWN}These files changed: shop.py."),
        (
            append("shop.py", "# Add tax.\n"),
            f"{UNSHOWN}These files changed, in their comments or layout alone: shop.py.",
        ),
        (
            append("shop.py", "l = 1  # noqa: E741\n"),
            "New suppression: shop.py:11: # noqa: E741",
        ),
        ((LABEL, "legacy() == 0", "legacy() < 1"), f"Compares less exactly: {LABEL}::test_legacy"),
    ],
)
def test_a_sign_of_unfinished_work_is_listed(edit, line):
    reply, lines = play(InMemory(GREEN), edit)
    assert reply.ok, reply.text
    assert line in lines


def test_plain_good_work_has_no_risk():
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit(FIX, append(TOTAL, "def test_one():\n    assert total([1]) == 1\n"))
        assert run.call("finish", {"summary": "Mended."}).ok
    assert not risks(run)


def test_the_briefing_names_a_check_that_will_give_only_an_exit_code():
    with working(InMemory(SHOP), checks=["sh check.sh", "./smoke", "ruff check"]) as run:
        assert run.briefing().count("found in `./smoke`, so expect only an exit code") == 1
    with working(InMemory(SHOP)) as run:
        assert "exit code" not in run.briefing()


NEEDS_DB = """
def test_stored():
    import pytest
    "DATABASE_URL" in {} or pytest.skip()
"""


@pytest.mark.parametrize(("more", "is_named"), [(NEEDS_DB, True), ("# 'DATABASE_URL'\n", False)])
def test_a_withheld_variable_is_named_if_a_test_did_not_pass(more, is_named):
    project = InMemory(edited(SHOP, [append(LABEL, more)]))
    project.executor.withheld = lambda: ["DATABASE_URL", "OTHER_TOKEN"]
    reply, lines = play(project, FIX)
    assert reply.ok, reply.text
    assert any("mentions them: DATABASE_URL." in line for line in lines) is is_named
