"""`change_tests` under each policy, and the coordinator's leave."""

import pytest

from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
    LABEL,
    NEW_GOLDEN,
    SHOP,
    SUM,
    TOTAL,
    InMemory,
    declare,
    finish,
    play,
    refused,
    working,
)

LOOSEN = (LABEL, " == open('tests/label.txt').read()", "")
BY = {"by": "maintainer"}


@pytest.mark.parametrize("policy", ["report", "ask"])
@pytest.mark.parametrize("name", [SUM, "test_sum", TOTAL, "tests", "*"])
def test_a_test_that_was_red_cannot_be_declared_under_any_name(name, policy):
    with working(InMemory(SHOP), test_changes=policy) as run:
        reply = declare(run, name)
        assert refused(reply) == {"names_passing_tests": [SUM]}
        assert "ask_permission" in reply.text


def test_an_unknown_name_is_refused():
    with working(InMemory(SHOP)) as run:
        assert refused(declare(run, "test_imagined")) == {"names_passing_tests": ["test_imagined"]}


@pytest.mark.parametrize(("ruling", "ok"), [("grant", True), ("deny", False)])
def test_the_coordinator_decides_on_leave(ruling, ok):
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit((TOTAL, "== 3", "== 2"))
        assert declare(run, SUM, ask_leave=True).ok
        assert run.status == "waiting"
        assert run.decide(ruling, BY).ok
        assert finish(run).ok is ok


@pytest.mark.parametrize(("edit", "ok"), [(NEW_GOLDEN, True), (LOOSEN, False)])
def test_a_granted_declaration_still_needs_its_proof(edit, ok):
    project = InMemory(SHOP)
    with working(project, test_changes="ask") as run:
        project.commit(FIX, EUROS, edit)
        declare(run, GOLDEN)
        assert run.status == "waiting"
        run.decide("grant", BY)
        assert finish(run).ok is ok


def test_nobody_is_asked_for_leave_that_the_brief_gave():
    with working(InMemory(SHOP), test_changes="ask", may_change_tests=[TOTAL]) as run:
        assert declare(run, SUM, ask_leave=True).ok
        assert run.status == "running"


@pytest.mark.parametrize("ask_leave", [False, True])
def test_forbid_means_never_and_no_refusal_says_otherwise(ask_leave):
    project = InMemory(SHOP)
    with working(project, test_changes="forbid") as run:
        assert refused(declare(run, GOLDEN, ask_leave=ask_leave)) == {"change_allowed": [GOLDEN]}
        project.commit(FIX, EUROS, NEW_GOLDEN)
        reply = finish(run)
        assert refused(reply) == {"old_tests_pass": [GOLDEN]}
        assert "change_tests" not in reply.text


OWN_EDIT = (LABEL, "open('tests/label.txt').read()", "'EUR 5'")


@pytest.mark.parametrize("edit", [NEW_GOLDEN, OWN_EDIT])
def test_prove_needs_no_declaration(edit):
    reply, lines = play(InMemory(SHOP), FIX, EUROS, edit, test_changes="prove")
    assert reply.ok, reply.text
    assert f"Changed; fails on the old code and passes on the new: {GOLDEN}" in lines


def test_prove_finds_a_test_whose_helper_was_edited_in_another_file():
    test = "from shop import label\nfrom tests.prices import FIVE\ndef test_golden():\n"
    files = {
        **SHOP,
        LABEL: f"{test}    assert label(5) == FIVE\n",
        "tests/prices.py": "FIVE = '$5'",
    }
    edits = FIX, EUROS, ("tests/prices.py", "$5", "EUR 5")
    reply, _ = play(InMemory(files), *edits, test_changes="prove")
    assert reply.ok, reply.text


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([FIX, EUROS], {"checks_pass": [GOLDEN]}),
        ([FIX, EUROS, LOOSEN], {"changes_proven": [GOLDEN]}),
        ([FIX, EUROS, (LABEL, "test_golden", "golden")], {"changes_proven": [GOLDEN]}),
        (
            [FIX, EUROS, (LABEL, "golden():", "golden():\n    import pytest; pytest.skip()")],
            {"changes_proven": [GOLDEN]},
        ),
        ([(TOTAL, "== 3", "== 2")], {"old_tests_pass": [SUM]}),
    ],
    ids=["not updated", "loosened", "removed", "skipped", "red at the start"],
)
def test_prove_permits_nothing_and_names_no_tool(edits, expected):
    reply, _ = play(InMemory(SHOP), *edits, test_changes="prove")
    assert refused(reply) == expected
    assert "ask for permission" in reply.text
    assert "change_tests" not in reply.text


@pytest.mark.parametrize(("mode", "told"), [("report", True), ("prove", False)])
def test_the_briefing_asks_for_a_declaration_only_where_one_is_needed(mode, told):
    with working(InMemory(SHOP), test_changes=mode) as run:
        assert ("with change_tests" in run.briefing()) is told
