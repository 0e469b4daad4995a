"""What deserves a look, and the order of a handoff's page."""

import re

import pytest
from attrs import evolve
from markdown_it import MarkdownIt

from rolebound import Handoff, Section, Status
from rolebound._work.review import deserves_a_look_as_text, shortened
from rolebound.cli._assistant.words import proven
from rolebound.runners import TestResult
from rolebound.testproof import CheckedBrief, Proof
from rolebound.testproof.checks import CheckResult, Suite
from rolebound.testproof.evidence import Diff, Evidence, GateChanges
from rolebound.testproof.rules.old_and_new import diffs, short_diff
from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
    LABEL,
    NEW_GOLDEN,
    SHOP,
    InMemory,
    OnDisk,
    finish,
    plain_pytest,  # noqa: F401
    working,
)

OWN_EDIT = (LABEL, "open('tests/label.txt').read()", "'EUR 5'")
PROVED = f"  Changed with the behaviour; fails on the old code: {GOLDEN}"
BLANK = Handoff(run_id="r", role="r", brief_id="F1", status=Status.COMPLETE, reason="Done.")


def handoff_after(*edits, files=SHOP):
    project = InMemory(files)
    with working(project, test_changes="prove") as run:
        project.commit(*edits)
        reply = finish(run)
        assert reply.ok, reply.text
    return run.handoff


def test_a_plain_fix_deserves_no_look():
    handoff = handoff_after(FIX)
    assert deserves_a_look_as_text(handoff) == []
    assert "Nothing was flagged." in handoff.markdown()
    assert "1 file changed, +1 -1 lines." in handoff.markdown()


def test_a_changed_assertion_is_shown_old_and_new():
    assert deserves_a_look_as_text(handoff_after(FIX, EUROS, OWN_EDIT)) == [
        "Changed tests:",
        PROVED,
        "    -     assert label(5) == open('tests/label.txt').read()",
        "    +     assert label(5) == 'EUR 5'",
    ]


def test_so_is_changed_expected_output():
    assert deserves_a_look_as_text(handoff_after(FIX, EUROS, NEW_GOLDEN))[1:] == [
        PROVED,
        "  Gate file changed: tests/label.txt",
        "    - $5",
        "    + EUR 5",
    ]


def test_so_is_a_changed_value_beside_the_test():
    source = (
        "from shop import label\nFIVE = '$5'\ndef test_golden():\n    assert label(5) == FIVE\n"
    )
    handoff = handoff_after(FIX, EUROS, (LABEL, "$5", "EUR 5"), files={**SHOP, LABEL: source})
    assert deserves_a_look_as_text(handoff)[-2:] == ["    - FIVE = '$5'", "    + FIVE = 'EUR 5'"]


def test_so_is_a_helper_that_checks_less_while_the_old_test_still_passes():
    source = (
        "from shop import label\ndef same(a, b):\n    assert a == b\n"
        "def test_golden():\n    same(label(5), '$5')\n"
    )
    handoff = handoff_after(FIX, (LABEL, "a == b", "a[0] == b[0]"), files={**SHOP, LABEL: source})
    assert "    +     assert a[0] == b[0]" in deserves_a_look_as_text(handoff)


@pytest.mark.parametrize(
    ("path", "source", "shown"),
    [
        ("m.py", "def one():\n  '''\n  >>> one()\n  1\n  '''\n  return 1\n", ["1", "2"]),
        (
            "src/lib.rs",
            "/// ```\n/// assert_eq!(one(), 1);\n/// ```\npub fn one() -> u8 {\n    1\n}\n",
            ["/// assert_eq!(one(), 1);", "/// assert_eq!(one(), 2);"],
        ),
    ],
)
def test_a_changed_doctest_is_shown_without_the_code_around_it(path, source, shown):
    doctest = TestResult(f"{path}::m.one (line 1)", "passed", path)
    suite = Suite((CheckResult(command="check", exit_code=0, reported=True, tests=(doctest,)),))
    evidence = Evidence(
        brief=CheckedBrief.from_data({"id": "F1", "goal": "Two", "checks": ["check"]}),
        baseline=suite,
        work=suite,
        diff=Diff(old={path: source.encode()}, new={path: source.replace("1", "2").encode()}),
        gate=GateChanges(changed=(path,), mixed_files=frozenset([path])),
    )
    text = diffs(evidence, Proof(tree="t", changed=(doctest.id,)), {})[path]
    assert [line[1:].strip() for line in text.splitlines() if line[0] in "+-"] == shown


@pytest.mark.usefixtures("plain_pytest")
def test_a_test_that_many_classes_inherit_is_shown_once(tmp_path):
    source = (
        "from shop import label\nclass Labels:\n    def test_it(self):\n"
        "        assert label(5) == '$5'\nclass TestA(Labels): ...\nclass TestB(Labels): ...\n"
    )
    edits = [FIX, EUROS, (LABEL, "$5", "EUR 5")]
    project = OnDisk(tmp_path, {**SHOP, LABEL: source})
    with working(project, test_changes="prove") as run:
        project.commit(*edits)
        assert finish(run).ok
    text = "\n".join(deserves_a_look_as_text(run.handoff))
    assert [text.count(part) for part in ("TestA::", "TestB::", "'EUR 5'")] == [1, 1, 1]


def test_so_is_a_new_file_that_an_unedited_test_now_depends_on():
    handoff = handoff_after(FIX, EUROS, NEW_GOLDEN, ("tests/conftest.py", "PATCHED = True\n"))
    assert "    + PATCHED = True" in deserves_a_look_as_text(handoff)


def test_a_new_test_and_its_import_are_no_changed_test():
    more = "from shop import total\nTWO = 2\ndef test_more():\n    assert total([2]) == TWO\n"
    assert deserves_a_look_as_text(handoff_after(FIX, (LABEL, "", more))) == []


def test_the_page_is_in_a_reviewers_order():
    page = handoff_after(FIX, EUROS, OWN_EDIT).files()["handoff.md"]
    assert re.findall("(?m)^#+ (.*)", page)[:7] == [
        "F1 Handoff",
        "Goal",
        "Status",
        "What deserves a look",
        "Changed tests",
        "Size",
        "Summary",
    ]


@pytest.mark.parametrize("text", ["```\n# Status", "~~~\r# Status", "\x1b[2J\u2028````\n<h1>"])
def test_a_tests_text_stays_in_its_block(text):
    section = Section("Changed tests", ("Edited: a",), "review", diffs=(f"+ {text}",))
    handoff = evolve(BLANK, sections=(section,))
    html = MarkdownIt().render(handoff.markdown())
    assert (html.count("<h1>"), html.count("<pre>")) == (1, 1)
    assert all(line.isprintable() for line in deserves_a_look_as_text(handoff))


def test_many_lines_of_one_sort_do_not_hide_another():
    lines = (*(f"Removed: {n}" for n in range(100)), "New suppression: a.py", "No test shows it.")
    assert shortened(Section("Limits", lines), 2).lines == (
        *lines[:2],
        *lines[-2:],
        "… and 98 more, not shown here.",
    )


def test_long_diffs_hide_no_name_and_no_warning_in_the_assistants_notice():
    names = tuple(f"Edited: test_{n}" for n in range(5))
    sections = (
        Section("Proof", ("The checks passed.",)),
        Section("Changed tests", names, "review", diffs=("- old\n+ new\n" * 10,) * 5),
        Section("Limits of the proof", ("New suppression: a.py",), "risk"),
    )
    lines = proven(evolve(BLANK, sections=sections, files_changed=("a.py",))).splitlines()
    assert {*names, "- old", "+ new", "New suppression: a.py"} <= {*map(str.strip, lines)}
    assert lines[-1] == "For the rest, run: rolebound report r"
    assert len(lines) < 50


def test_a_long_change_keeps_some_of_the_old_and_of_the_new():
    rows = short_diff(b"old\n" * 500, b"new\n" * 500).splitlines()
    assert {*rows} == {"- old", "+ new", "- … and 492 more lines", "+ … and 492 more lines"}


def test_a_diff_has_no_secret_no_binary_data_and_no_mere_line_endings():
    token = "ghp_" + "a1B2" * 9
    assert token[:10] not in short_diff(b"", f"{'x' * 135} {token} {'y' * 300}".encode())
    assert short_diff(b"\0a", b"\0b") == ""
    assert short_diff(b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n") == ""
