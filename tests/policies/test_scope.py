import pytest

from tests.support.toy import ANSWER, DONE, codes, role_with, section, start

README = {"path": "README.md", "reason": "It describes the draft."}


def straying(policy):
    run = start(role_with(), {"outside_scope": policy})
    run.workspace.write("README.md", "changed")
    assert codes(run.call("submit", DONE)) == ["in_scope"]
    return run


def test_under_report_declaring_is_enough_and_the_handoff_shows_it():
    run = straying("report")
    run.call("extend_scope", README | {"symbol": "Usage"})
    assert run.judge_tool("write_file", {"path": "README.md"}).ok
    assert run.call("submit", DONE).ok
    assert "README.md:Usage: It describes the draft." in section(run.handoff, "Scope extensions")


@pytest.mark.parametrize(("ruling", "allowed"), [("grant", True), ("deny", False)])
def test_under_ask_the_coordinator_rules(ruling, allowed):
    run = straying("ask")
    run.call("extend_scope", README)
    assert not run.decide("answer", ANSWER)
    assert run.status == "waiting"
    run.decide(ruling, {"by": "editor"})
    assert run.call("submit", DONE).ok is allowed


def test_under_forbid_only_undoing_helps():
    run = straying("forbid")
    assert codes(run.call("extend_scope", README)) == ["extension_allowed"]
    assert "extend_scope" not in run.call("submit", DONE).text
    run.workspace.write("README.md", "hi")
    assert run.call("submit", DONE).ok


@pytest.mark.parametrize("policy", ["report", "ask"])
@pytest.mark.parametrize("path", ["**", "*.md", ".", "./", "docs/..", "/", "/etc/hosts", "a\0b"])
def test_an_extension_is_one_place_in_the_workspace(path, policy):
    run = start(brief={"outside_scope": policy})
    assert codes(run.call("extend_scope", README | {"path": path})) == ["names_one_place"]


def test_a_folder_covers_what_is_in_it_and_brackets_are_only_brackets():
    run = start(role_with())
    for path in ("./docs/", "app/[id]"):
        assert run.call("extend_scope", README | {"path": path}).ok
    for path in ("docs/a/b.md", "docs2/c.md", "app/[id]/page.ts", "app/i/page.ts"):
        run.workspace.write(path, "text")
    assert run.call("submit", DONE).unmet[0].facts["paths"] == ["app/i/page.ts", "docs2/c.md"]


def test_an_undeclared_change_shows_in_a_failed_handoff():
    with straying("report") as run:
        pass
    assert "README.md" in section(run.handoff, "Outside the scope")
