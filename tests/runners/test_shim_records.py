"""What the shims of go and cargo record, good and bad, read without either tool."""

import pytest

from tests.support.shims import Project

FILES = {
    "a_test.go": "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}\n",
    "src/lib.rs": '#[path = "odd.rs"] mod tax;\n#[test] fn a() {}\n',
    "src/odd.rs": "#[test] fn b() {}\n",
}
A_PASSES = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n"
TOTALS = "test result: {}. {} passed; {} failed; 0 ignored\n"


def heard(folder, records):
    project = Project(folder, FILES)
    for name, text in records.items():
        (project.exchange / name).parent.mkdir(parents=True, exist_ok=True)
        (project.exchange / name).write_text(text)
    result = project.check("true")
    return result, " ".join(result.outcomes.values())


@pytest.mark.parametrize(
    ("out", "status", "outcomes", "is_whole"),
    [
        (f"{A_PASSES}PASS\n", "0", "passed", True),
        ("\x16=== RUN   TestA\nsaid\x16--- SKIP: TestA (0.00s)\n\x16PASS\n", "0", "skipped", True),
        (f"=== RUN   TestA\n--- FAIL: TestA (0.00s)\n{A_PASSES}FAIL\n", "1", "failed", True),
        (f"=== RUN   Inner\n--- FAIL: Inner (0.00s)\n{A_PASSES}PASS\n", "0", "passed", True),
        (f"{A_PASSES}FAIL\n", "0", "passed failed", True),
        (A_PASSES, "0", "passed", False),
        (f"{A_PASSES}=== RUN   TestB\n", "", "passed failed", False),
        ("\0 nonsense", "nonsense", "", False),
    ],
    ids=["pass", "json", "count", "nested", "ignored", "exit", "killed", "nonsense"],
)
def test_go(tmp_path, out, status, outcomes, is_whole):
    result, found = heard(tmp_path, {"go/packages/0.out": out, "go/packages/0.status": status})
    assert (found, not result.problems) == (outcomes, is_whole)


@pytest.mark.parametrize(
    ("out", "status", "outcomes", "is_whole"),
    [
        ("..\n" + TOTALS.format("ok", 2, 0), "0", "passed passed", True),
        ("failures:\n    tax::b\n\n" + TOTALS.format("FAILED", 1, 1), "101", "passed failed", True),
        ("..\n" + TOTALS.format("ok", 2, 0), "1", "passed passed failed", True),
        ("test a ... ok\n", "0", "passed unrun", False),
        (TOTALS.format("ok", 1, 0), "0", "unrun unrun", False),
        ("\0 nonsense", "", "unrun unrun", False),
    ],
    ids=["quiet", "failure", "afterwards", "exit", "miscounted", "nonsense"],
)
def test_cargo(tmp_path, out, status, outcomes, is_whole):
    whole = {
        "out": f"running 2 tests\n{out}",
        "status": status,
        "list": "a: test\ntax::b: test\n",
        "sources": "shop.d: src/lib.rs src/odd.rs\n",
    }
    records = {f"cargo/test/binaries/0/shop/whole.{end}": text for end, text in whole.items()}
    result, found = heard(tmp_path, records | {"cargo/test/commands/0.status": status})
    assert (found, not result.problems) == (outcomes, is_whole)
    assert result.tests["src/lib.rs::tax::b"].file == "src/odd.rs"
