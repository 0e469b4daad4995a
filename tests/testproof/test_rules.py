"""The plan and the rules, from tables: nothing is run, and no workspace is needed."""

import pytest
from attrs import evolve

from rolebound.runners import Finding, TestResult
from rolebound.runners._results import Names
from rolebound.testproof import GUARDS, CheckedBrief, plan
from rolebound.testproof.checks import CheckResult, Rewrite, Suite
from rolebound.testproof.evidence import Diff, Evidence, GateChanges
from rolebound.testproof.rules import leftovers, verdict
from rolebound.testproof.sources.suppressions import Suppression

NAMES = [guard.name for guard in GUARDS]
UNUSED = Finding("ruff", "a.py", "F401", "`os` is unused", 1)
UNDEFINED = Finding("ruff", "a.py", "F821", "`x` is undefined", 5)


def ran(outcomes=None, *, findings=(), code=None, **more):
    tests = tuple(
        TestResult(id, how, id.partition("::")[0]) for id, how in (outcomes or {}).items()
    )
    failed = bool(findings) or any(test.red for test in tests)
    result = CheckResult(
        command="check",
        exit_code=int(failed) if code is None else code,
        reported=bool(tests),
        tests=tests,
        linted=bool(findings),
        findings=tuple(findings),
        **more,
    )
    return Suite((result,))


def evidence(baseline, work, known=(), **more):
    brief = {"id": "F1", "goal": "Mend", "checks": ["check"], "known_failures": known}
    return Evidence(brief=CheckedBrief.from_data(brief), baseline=baseline, work=work, **more)


def judged(seen):
    found = verdict.judge_the_work(seen, "tree")
    return found if found.faults else verdict.judge_the_gate(found, seen, NAMES)


def kinds(seen):
    return [fault.kind for fault in judged(seen).faults]


@pytest.mark.parametrize(
    ("then", "now", "known", "expected"),
    [
        ([UNUSED], [UNUSED], "baseline", []),
        ([UNUSED], [evolve(UNUSED, line=40)], "baseline", []),
        ([UNUSED], [UNUSED], ["a.py"], []),
        ([UNUSED], [UNUSED], ["F401"], []),
        ([UNUSED], [UNUSED], ["b.py"], ["old_findings"]),
        ([UNUSED], [UNUSED, UNDEFINED], "baseline", ["new_findings"]),
        ([UNUSED], [UNUSED, UNDEFINED], ["check"], ["new_findings"]),
        ([UNUSED], [UNUSED, UNUSED], "baseline", ["new_findings"]),
        ([UNUSED], [UNDEFINED], "baseline", ["new_findings"]),
        ([UNUSED], [evolve(UNUSED, file="b.py")], "baseline", ["new_findings"]),
    ],
)
def test_old_findings_may_stay_and_hide_no_new_one(then, now, known, expected):
    assert kinds(evidence(ran(findings=then), ran(findings=now), known)) == expected


def test_a_moved_file_takes_its_findings_along():
    diff = Diff(old={"a.py": b"import os\n"}, new={"b.py": b"import os\n"})
    work = ran(findings=[evolve(UNUSED, file="b.py")])
    assert kinds(evidence(ran(findings=[UNUSED]), work, "baseline", diff=diff)) == []


@pytest.mark.parametrize(
    ("old", "new", "is_named"),
    [
        ({}, {"a.pyi": b""}, True),
        ({"a.py": b"import os\n"}, {"dist/a.py": b"import os\n"}, True),
        ({"a.py": b"import os\n"}, {"a.py": b"\n"}, False),
        ({"a.py": b"import os\n"}, {}, False),
    ],
    ids=["stub", "moved", "mended", "deleted"],
)
def test_findings_that_left_an_unchanged_file_are_named(old, new, is_named):
    diff = Diff(paths=frozenset([*old, *new]), old=old, new=new)
    found = judged(evidence(ran(findings=[UNUSED]), ran(), diff=diff))
    assert any("may no longer look at them" in line for line in found.warnings) is is_named


def test_known_findings_do_not_explain_a_later_step_that_fails():
    work = ran(findings=[UNUSED], exit_past_findings=2)
    assert kinds(evidence(ran(findings=[UNUSED]), work, "baseline")) == ["check"]


UNLOADED = {"test_a.py": "broken", "test_b.py": "broken"}


@pytest.mark.parametrize(
    ("outcomes", "known", "expected"),
    [
        (UNLOADED, "baseline", ["old_check"]),
        (UNLOADED, ["*"], ["old_check"]),
        (UNLOADED, ["*", "test_a.py"], ["old_check"]),
        ({**UNLOADED, "test_c.py::test_c": "skipped"}, "baseline", ["old_check"]),
        (UNLOADED, ["test_a.py", "test_b.py"], []),
        (UNLOADED, ["*", "check"], []),
        ({**UNLOADED, "test_c.py::test_c": "passed"}, "baseline", []),
    ],
)
def test_a_suite_of_which_nothing_loads_may_stay_so_only_by_name(outcomes, known, expected):
    assert kinds(evidence(ran(outcomes), ran(outcomes), known)) == expected


NOQA = Diff(suppressions=(Suppression("a.py", 1, "# noqa"),))


@pytest.mark.parametrize(
    ("baseline", "bare", "expected"),
    [
        (ran(findings=[UNUSED]), ran(findings=[UNUSED]), ["silenced"]),
        (ran(findings=[UNUSED]), ran(findings=[evolve(UNUSED, file="b.py")]), ["silenced"]),
        (ran(findings=[UNUSED]), ran(findings=[UNDEFINED]), []),
        (ran(code=1), ran(code=1), ["silenced"]),
        (ran(code=1), ran(), []),
    ],
    ids=["finding", "moved", "of-new-code", "exit-code", "not-needed"],
)
def test_silencing_what_was_red_is_refused_and_any_other_suppression_is_listed(
    baseline, bare, expected
):
    seen = evidence(baseline, ran(), diff=NOQA)
    assert plan.next_run(seen) == plan.PlannedRun("unsuppressed", without=NOQA.suppressions)
    seen = evolve(seen, runs={"unsuppressed": bare})
    assert plan.next_run(seen) is None
    assert kinds(seen) == expected
    assert judged(seen).suppressions == ("a.py:1: # noqa",)


@pytest.mark.parametrize(
    "seen",
    [
        evidence(ran(), ran(), diff=NOQA),
        evidence(ran(findings=[UNUSED]), ran(), diff=NOQA, permitted=Names(["a.py"])),
    ],
    ids=["nothing-was-red", "permitted"],
)
def test_a_suppression_costs_no_run_where_it_cannot_be_a_fault(seen):
    assert plan.next_run(seen) is None


@pytest.mark.parametrize(
    ("then", "now", "edited", "is_refused"),
    [
        (None, Rewrite("a.py", digest="1"), [], True),
        (None, Rewrite("tests/golden.txt", digest="1"), [], True),
        (None, Rewrite("uv.lock", digest="1"), [], False),
        (None, Rewrite("report.html", is_new=True), [], False),
        (Rewrite("a.py", digest="1"), Rewrite("a.py", digest="1"), [], True),
        (Rewrite("a.py", digest="1"), Rewrite("a.py", digest="2"), [], False),
        (Rewrite("a.py", digest="1"), Rewrite("a.py", digest="2"), ["a.py"], True),
    ],
)
def test_a_check_may_not_rewrite_the_work(then, now, edited, is_refused):
    baseline, work = ran(rewritten=(then,) if then else ()), ran(rewritten=(now,))
    found = judged(evidence(baseline, work, diff=Diff(paths=frozenset(edited))))
    assert [fault.tests for fault in found.faults] == [(now.path,)] * is_refused
    assert any(f"copy of the tree: {now.path}" in w for w in found.warnings) is not is_refused


T = "tests/test_a.py"
EDITED = {"diff": Diff(paths=frozenset([T]))}


@pytest.mark.parametrize(
    ("then", "now", "more", "expected"),
    [
        ({"[10:15:01]": "failed"}, {"[10:15:47]": "failed"}, {}, []),
        ({"[10:15:01]": "passed"}, {"[10:15:47]": "failed"}, {}, ["red"]),
        (
            {"[a-10:15:01]": "failed", "[b-10:15:01]": "passed"},
            {"[a-10:15:47]": "passed", "[b-10:15:47]": "failed"},
            {},
            ["red"],
        ),
        ({"[x0]": "failed", "[x1]": "passed"}, {"[x0]": "passed", "[x1]": "failed"}, {}, ["red"]),
        ({"[x0]": "failed"}, {"[x0]": "failed", "[x1]": "failed"}, EDITED, ["red"]),
        ({"[x0]": "passed", "[x1]": "passed"}, {"[x0]": "passed"}, {}, []),
    ],
    ids=["time", "time-broken", "time-swapped", "swapped", "one-more", "follows-the-code"],
)
def test_a_case_is_the_same_under_another_time_or_number(then, now, more, expected):
    then, now = ({f"{T}::t{case}": how for case, how in cases.items()} for cases in (then, now))
    assert kinds(evidence(ran(then), ran(now), "baseline", **more)) == expected


@pytest.mark.parametrize(
    ("second", "expected"), [("passed", []), ("failed", ["broken_as_written"])]
)
def test_a_known_failure_may_be_renumbered_and_hides_no_other_case(second, expected):
    baseline = ran({f"{T}::t[x0]": "failed", f"{T}::t[x1]": "passed"})
    work = ran({f"{T}::t[x0]": "passed", f"{T}::t[x1]": "failed", f"{T}::t[x2]": "passed"})
    written = ran({f"{T}::t[x0]": "failed", f"{T}::t[x1]": second})
    seen = evidence(baseline, work, "baseline", runs={"as first written": written}, **EDITED)
    assert kinds(seen) == expected


def test_a_test_that_a_report_left_out_at_the_start_counts_as_red():
    def junit(**outcomes):
        check = ran(outcomes).checks[0]
        return Suite((evolve(check, tests=tuple(evolve(t, file="") for t in check.tests)),))

    runs = {"as first written": junit(old="passed", unloaded="failed")}
    seen = evidence(junit(old="passed"), junit(old="passed", unloaded="passed"), runs=runs)
    assert [(f.kind, f.tests) for f in judged(seen).faults] == [("red_as_written", ("unloaded",))]


def test_a_build_that_fails_only_as_first_written_was_not_red_at_the_start():
    check = evolve(ran(code=101).checks[0], reported=True, tests=(TestResult(".", "broken"),))
    passing = ran({f"{T}::t": "passed"})
    seen = evidence(passing, passing, runs={"as first written": Suite((check,))}, **EDITED)
    faults = judged(seen).faults
    assert [(f.kind, f.tests) for f in faults] == [("broken_as_written", (f"{T}::t",))]


PASSING = {f"{T}::t": "passed"}


@pytest.mark.parametrize(
    ("put_back", "old_settings", "expected"),
    [
        ([T], None, []),
        ([T, "setup.cfg"], ran(PASSING), []),
        ([T, "setup.cfg"], ran(PASSING, code=1), ["check_as_written"]),
        ([T, "setup.cfg"], ran(PASSING, findings=[UNUSED]), ["check_as_written"]),
    ],
    ids=["tests-alone", "met", "gate-lowered", "rule-dropped"],
)
def test_a_coverage_gate_is_judged_on_the_new_tests_under_the_old_settings(
    put_back, old_settings, expected
):
    gate = GateChanges(put_back=tuple(put_back), test_parts=frozenset([T]))
    seen = evidence(ran(PASSING), ran(PASSING), gate=gate)
    lints = "setup.cfg" in put_back
    assert plan.next_run(seen) == plan.PlannedRun("as first written", tuple(put_back), lints=lints)
    seen = evolve(seen, runs={"as first written": ran(PASSING, code=1)})
    if old_settings:
        assert plan.next_run(seen) == plan.PlannedRun("old settings", ("setup.cfg",))
        seen = evolve(seen, runs={**seen.runs, "old settings": old_settings})
    assert plan.next_run(seen) is None
    assert kinds(seen) == expected


def test_a_check_that_updates_old_snapshots_has_not_passed_the_old_tests():
    written = ran(PASSING, rewritten=(Rewrite("tests/a.snap", digest="1"),))
    seen = evidence(ran(PASSING), ran(PASSING), runs={"as first written": written})
    assert kinds(seen) == ["check_as_written"]


CONFLICT = "<" * 7 + " HEAD\n1\n" + "=" * 7 + "\n2\n" + ">" * 7 + " side\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "is_refused"),
    [
        ("a.py", "", CONFLICT, True),
        ("a.js", "", CONFLICT, True),
        ("a.yml", "", CONFLICT.replace("\n", "\r\n"), True),
        ("a.md", "", CONFLICT, True),
        ("a.txt", "", CONFLICT.rpartition("2\n")[2], True),
        ("tests/test_a.py", "", CONFLICT, True),
        ("a.txt", CONFLICT, f"{CONFLICT}more\n", False),
        ("a.rst", "", "Heading\n=======\n", False),
        ("a.py", "", f'TEXT = """\n{CONFLICT}"""\n', False),
        ("a.md", "", f"```\n{CONFLICT}```\n", False),
        ("tests/merged.txt", "", CONFLICT, False),
    ],
)
def test_new_conflict_markers_are_refused_unless_quoted(path, old, new, is_refused):
    diff = Diff(old={path: old.encode()}, new={path: new.encode()})
    assert [fault.tests for fault in leftovers.conflicts(diff)] == [(path,)] * is_refused


@pytest.mark.parametrize(
    ("comment", "is_placeholder"),
    [
        ("... rest of the code unchanged", True),
        ("... existing code ...", True),
        ("Other methods remain the same", True),
        ("TODO: implement", True),
        ("...", True),
        ("The other methods check this already.", False),
        ("Skip the rest of the line.", False),
    ],
)
def test_code_that_gave_way_to_a_placeholder_is_found(comment, is_placeholder):
    old = b"def a():\n    return 1\ndef b():\n    return 2\n"
    lost = Diff(old={"a.py": old}, new={"a.py": f"def a():\n    return 1\n# {comment}\n".encode()})
    kept = Diff(old={"a.py": old}, new={"a.py": old + f"# {comment}\n".encode()})
    assert list(leftovers.placeholders(lost)) == [("a.py", f"# {comment}")] * is_placeholder
    assert not list(leftovers.placeholders(kept))
