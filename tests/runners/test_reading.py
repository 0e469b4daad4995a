"""JUnit XML and TAP, good and bad."""

import pytest

from rolebound.runners import TestResult
from rolebound.runners._formats import MAX_BYTES, read
from rolebound.runners._results import Names, merge

XML = """<?xml version="1.0"?>
<testsuites><testsuite name="shop" failures="1">
  <testcase classname="shop.Total" name="café"/>
  <testcase classname="shop.Total" name="café"><failure message="m">Expected 3
      at shop.Total(Total.java:9)</failure></testcase>
  <testcase name="later"><skipped/></testcase>
  <testcase classname="t/a.js" name="t/a.js"><error message="No module"/></testcase>
</testsuite></testsuites>
"""
TAP = """TAP version 14
# Subtest: total
    ok 1 - café
    not ok 2 - adds
      ---
      expected: 3
      stack: |
        ok 9 - not a test
      ...
    1..2
not ok 1 - total
ok 2 - later # SKIP no network
not ok 3 - wished # TODO
ok 4
1..4
"""
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


def outcomes(report):
    return {test.id: test.outcome for test in report.tests}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_junit(save):
    report = read("r", save(XML))
    assert report.problems == ()
    assert outcomes(report) == {
        "shop.Total::café": "passed",
        "shop.Total::café #2": "failed",
        "shop::later": "skipped",
        "t/a.js": "broken",
    }
    assert report.tests[1].detail == "Expected 3"


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_tap(save):
    report = read("r", save(TAP))
    assert report.problems == ()
    assert outcomes(report) == {
        "total::café": "passed",
        "total::adds": "failed",
        "later": "skipped",
        "wished": "xfailed",
        "test 4": "passed",
    }
    assert "expected: 3" in report.tests[1].detail


def test_tape_gives_its_assertions_the_title_of_their_test():
    report = read("r", b"# a\nok 1 equal\n# b\nnot ok 2 equal\n\n1..2\n# tests 2\n# pass  1\n")
    assert outcomes(report) == {"a::equal": "passed", "b::equal": "failed"}


def test_a_pass_in_one_folder_does_not_hide_a_skip_in_another():
    tests = [TestResult("t.py::a", "passed", "x/t.py"), TestResult("t.py::a", "skipped", "y/t.py")]
    assert list(merge(tests)) == ["x/t.py::a", "y/t.py::a"]


def test_tests_whose_ids_do_not_hold_their_file_are_kept_apart_too():
    tests = [TestResult(id, "passed", f"{at}/t.js") for at in "xy" for id in ("a", "b", "t.js")]
    assert list(merge(tests)) == [f"{at}/t.js{id}" for at in "xy" for id in ("::a", "::b", "")]


def test_a_parent_that_fails_by_itself_is_a_failure():
    report = read("r", b"    ok 1 - a\nnot ok 1 - group\n1..1\n")
    assert outcomes(report) == {"group::a": "passed", "group": "failed"}


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "is empty"),
        (b"All good!", "neither JUnit XML nor TAP"),
        (b"\x00\xff\xfe", "neither JUnit XML nor TAP"),
        (b"<html/>", "not JUnit XML"),
        (XML[:200].encode(), "truncated or malformed"),
        (b'<?xml version="1.0" encoding="x"?><testsuite/>', "truncated or malformed"),
        (b'<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><testsuite name="&d;"/>', "entities"),
        (b'<testsuite errors="1"><testcase name="a"/></testsuite>', "belong to no test"),
        (b"ok 1\nok 2\n", "no plan"),
        (b"1..3\nok 1\nok 2\n", "planned 3 tests and holds 2"),
        (b"1..1\nok 1\nBail out! No database\n", "No database"),
    ],
)
def test_a_bad_report_is_a_problem_that_names_its_cause(data, why):
    assert why in " ".join(read("r", data).problems)


def test_a_report_past_the_limit_is_not_parsed():
    assert read("r", bytes(MAX_BYTES + 1)).problems == ("the report r is over 64 MiB",)


@pytest.mark.slow
@pytest.mark.parametrize(
    "data",
    [
        b"<testsuite>" + b'<testcase name="same"/>' * 100_000 + b"</testsuite>",
        b"1..100000\n" + b"ok - same\n" * 100_000,
    ],
    ids=["junit", "tap"],
)
def test_a_very_large_report_is_read_whole(data):
    assert len(outcomes(read("r", data))) == 100_000


@pytest.mark.parametrize(
    ("name", "matches"),
    [
        ("tests/test_a.py::TestB::test_c[x/y::z]", True),
        ("tests/test_a.py::TestB::test_c", True),
        ("TestB::test_c", True),
        ("test_c", True),
        ("./tests/", True),
        ("tests/**/test_*.py", True),
        ("tests/test_a.py::TestB::test_c[x]", False),
        ("tests/test_a.py::Test", False),
        ("test", False),
        ("", False),
    ],
)
def test_naming_a_test(name, matches):
    test = TestResult("tests/test_a.py::TestB::test_c[x/y::z]", "passed")
    assert (test in Names([name])) is matches


@pytest.mark.parametrize("title", ["accepts:  ", "accepts \t", "accepts\n", "accepts /"])
def test_a_test_answers_to_its_own_id_however_that_ends(title):
    test = TestResult(f"a.test.js::{title}", "passed", "a.test.js")
    assert test in Names([test.id])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"ok 1 - a \# SKIP \\ \n", {r"a # SKIP \ \n": "passed"}),
        (r"not ok 1 - a \\# todo", {"a \\": "xfailed"}),
        ("not ok 1 - a # b # TODO", {"a # b # TODO": "failed"}),
        ("not ok 1 - bug #12 # Skipped: no disk", {"bug #12": "skipped"}),
        ("ok 1 - see page#skip # time=3ms", {"see page#skip": "passed"}),
        ("ok 1 - # SKIP", {"test 1": "skipped"}),
        ("ok 1 - a\x0cb", {"a\x0cb": "passed"}),
        ("pragma +unknown\n  ok 7 - noise\nok - a", {"a": "passed"}),
        ("ok 1 - a\n  ---\n  b: |\n    ...\n\n    Bail out!\n    not ok 2\n  ...", {"a": "passed"}),
        ("        ok 1 - c\n        1..1\n    ok 1 - b\n    1..1\nok 1 - a", {"a::b::c": "passed"}),
        ("# Subtest: a\n    ok 1 - b\nok then\n    1..1\nok 1 - a", {"a::b": "passed"}),
        ("# Subtest: a\n    1..0 # no disk\nok 1 - a", {"a": "skipped"}),
        ("    1..2\n    ok 1 - b\nok 1 - a", {"a::b": "passed", "a": "failed"}),
        ("    not ok 1 - b\n    1..1\nnot ok 1 - a # TODO", {"a::b": "xfailed"}),
        ("    ok 1 - b\n    1..1\nok 1 - a # SKIP", {"a::b": "skipped"}),
        ("    pragma +strict\n    ok 1 - b\n    1..1\nok 1 - a\nnoise", {"a::b": "passed"}),
        ("ok 1 - a\n    ok 1 - never ended", {"a": "passed"}),
    ],
)
def test_tap_14(body, expected):
    report = read("r", f"TAP version 14\n{body}\n1..1\n".encode())
    assert (outcomes(report), report.problems) == (expected, ())


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("1..2\nok 2\nok 1", ""),
        ("1..0 # skip no disk", ""),
        ("1..1\nok 1\nok 1\n1..1\n1..0\nTAP version 13\n1..1\nok", ""),
        ("1..2\nok 1\nok 3", "test 3, outside its plan 1..2"),
        ("1..1\nok 0", "test 0, outside its plan"),
        ("1..2\nok 2\nok 2", "same number"),
        ("ok 1\n1..2\nok 2", "planned 2 tests and holds 1"),
        ("1..2\nok 1\nTAP version 14\n1..1\nok 1\nok 2", "planned 2 tests and holds 1"),
        ("1..1\nok 1\nTAP version 14", "no plan"),
        ("1..1\n# Subtest: a\n    ok 1\n    1..1\nok 1 - b", "planned 1 tests and holds 0"),
        ("1..1\n    bail out! \\#5\nok 1", "bail out! #5"),
        ("pragma +strict\n1..1\nok 1\nnoise", "this is not TAP: noise"),
        ("pragma +strict\npragma -strict\n1..1\nok 1\nnoise", ""),
    ],
)
def test_a_tap_stream_must_keep_to_its_plan(body, why):
    problems = read("r", f"TAP version 14\n{body}\n".encode()).problems
    assert why in " ".join(problems)
    assert bool(problems) == bool(why)


def test_a_test_that_passes_when_gotestsum_reruns_it_has_passed():
    cases = [("A", "<failure/>"), ("B", "<failure/>"), ("B", "<failure/>"), ("A", "")]
    xml = '<testsuite failures="3"><properties><property name="go.version"/></properties>'
    xml += "".join(f'<testcase classname="p" name="{n}">{body}</testcase>' for n, body in cases)
    report = read("r", f"{xml}</testsuite>".encode())
    assert (outcomes(report), report.problems) == ({"p::A": "passed", "p::B": "failed"}, ())


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("<flakyFailure/><flakyError/>", "passed"),
        ("<failure/><rerunFailure/>", "failed"),
        ("<error/><rerunError/>", "failed"),
    ],
)
def test_surefire_s_reruns(body, outcome):
    xml = f'<testsuite failures="1"><testcase name="a">{body}</testcase></testsuite>'
    report = read("r", xml.encode())
    assert (outcomes(report), report.problems) == ({"a": outcome}, ())
