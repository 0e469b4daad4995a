"""`go test`, for real."""

import pytest

from rolebound.runners import TestResult
from rolebound.runners._results import Names
from tests.support.programs import needs
from tests.support.shims import Project, seen

pytestmark = [pytest.mark.slow, needs("go")]


def source(package, body, *imports):
    return f"package {package}\n" + "".join(f'import "{name}"\n' for name in imports) + body


SHOP = {
    "go.mod": "module example.org/shop\ngo 1.19\n",
    "Makefile": "GOFLAGS ?= -tags=extra -ldflags '-s -w'\ntest:\n\t@go test $(GOFLAGS) ./...\n",
    "shop.go": source("shop", "func Total() int { return 2 }\n"),
    "shop_test.go": source(
        "shop",
        """
func TestAdds(t *testing.T) { t.Log("unseen"); fmt.Print("no newline") }
func TestLater(t *testing.T) { t.Skip("no network") }
func TestTable(t *testing.T) {
    t.Log("about to")
    t.Run("one price", func(t *testing.T) { t.Parallel() })
    t.Run("two", func(t *testing.T) { t.Parallel(); t.Errorf("got %d\\nwant 3", Total()) })
}
func FuzzTotal(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, n int) {}) }
func ExampleTotal() {
    fmt.Println(Total())
    // Output: 3
}
""",
        "fmt",
        "testing",
    ),
    "tax/tax_test.go": "//go:build extra\n\n"
    + source("tax", "func TestTax(t *testing.T) {}\n", "testing"),
}
OUTCOMES = {
    "shop_test.go::TestAdds": "passed",
    "shop_test.go::TestLater": "skipped",
    "shop_test.go::TestTable": "failed",
    "shop_test.go::TestTable/one_price": "passed",
    "shop_test.go::TestTable/two": "failed",
    "shop_test.go::FuzzTotal": "passed",
    "shop_test.go::FuzzTotal/seed#0": "passed",
    "shop_test.go::ExampleTotal": "failed",
}
TAX = {"tax/tax_test.go::TestTax": "passed"}


def around(middle, *imports, package="p"):
    body = f"func TestA(t *testing.T) {{}}\n{middle}\nfunc TestC(t *testing.T) {{}}\n"
    return source(package, body, "testing", *imports)


def test_each_test_is_reported_and_the_output_is_unchanged(tmp_path):
    project = Project(tmp_path, SHOP)
    plain, result = project.plainly("make -s test"), project.check("make -s test")
    assert (result.outcomes, result.problems) == (OUTCOMES | TAX, [])
    assert seen(result.done) == seen(plain)
    two = result.tests["shop_test.go::TestTable/two"]
    assert (two.file, two.detail) == ("shop_test.go", "shop_test.go:10: got 2\n    want 3")
    assert all(two in Names([name]) for name in ("TestTable", "TestTable/two", "shop_test.go"))
    assert "want:\n3" in result.tests["shop_test.go::ExampleTotal"].detail


@pytest.mark.parametrize("command", ["go test -v", "go test -json -count=2 . >/dev/null"])
def test_other_ways_to_run_it(tmp_path, command):
    assert Project(tmp_path, SHOP).check(command).outcomes == OUTCOMES


def test_narrowing_yields_to_the_project_s_own_flags(tmp_path):
    project = Project(tmp_path, SHOP | {"outer.sh": 'echo outer; exec "$@"'})
    assert project.check("go test", ["shop_test.go::TestAdds"]).outcomes.keys() == {
        "shop_test.go::TestAdds"
    }
    env = {"GOFLAGS": "-run=Later"}
    result = project.check("go test -exec 'sh outer.sh'", ["shop_test.go::TestAdds"], env)
    assert result.outcomes == {"shop_test.go::TestLater": "skipped"}
    assert result.done.stdout.startswith("outer\n")


def test_a_binary_that_ends_early_is_never_a_pass(tmp_path):
    files = {
        "go.mod": SHOP["go.mod"],
        "panics/a_test.go": around("func TestB(t *testing.T) { var p *int; *p = 1 }"),
        "fatal/a_test.go": around('func TestB(t *testing.T) { log.Fatal("no disk") }', "log"),
        "exits/a_test.go": around("func TestB(t *testing.T) { syscall.Exit(0) }", "syscall"),
        "hangs/a_test.go": around("func TestB(t *testing.T) { time.Sleep(time.Hour) }", "time"),
        "never/a_test.go": around("func TestMain(m *testing.M) { os.Exit(0) }", "os"),
        "after/a_test.go": around("func TestMain(m *testing.M) { m.Run(); os.Exit(1) }", "os"),
        "init/a_test.go": around('func init() { panic("no settings") }'),
    }
    result = Project(tmp_path, files).check("go test -vet=off -timeout 2s ./...")

    def outcomes(folder):
        return [outcome for id, outcome in result.outcomes.items() if id.startswith(folder)]

    assert outcomes("panics") == outcomes("fatal") == ["passed", "failed", "passed"]
    assert outcomes("exits") == ["passed", "unrun", "unrun"]
    assert outcomes("hangs") == ["passed", "failed", "unrun"]
    assert outcomes("after") == ["passed", "passed", "failed"]
    assert outcomes("init") == ["broken"]
    assert "nil pointer" in result.tests["panics/a_test.go::TestB"].detail
    assert "no disk" in result.tests["fatal/a_test.go::TestB"].detail
    assert "no settings" in result.tests["init/a_test.go"].detail
    assert sorted(problem.split()[4] for problem in result.problems) == ["exits", "hangs", "never"]


@pytest.mark.parametrize("flags", ["", "-json"])
def test_a_package_that_does_not_compile_breaks_only_its_own_tests(tmp_path, flags):
    files = {
        "inner/go.mod": "module other\ngo 1.19\n",
        "inner/good/a_test.go": around(""),
        "inner/bad/a_test.go": around(""),
        "inner/bad/b_test.go": source("p", "var _ = Refund()\n"),
    }
    result = Project(tmp_path, files).check(f"cd inner && go test {flags} ./... &>/dev/null")
    fate = result.fate(TestResult("inner/bad/a_test.go::TestA", "passed"))
    assert (fate.outcome, fate.detail) == ("broken", "bad/b_test.go:2:9: undefined: Refund")
    assert result.outcomes["inner/good/a_test.go::TestA"] == "passed"
    assert result.fate(TestResult("inner/good/a_test.go::TestGone", "passed")) is None


def test_a_module_that_cannot_be_loaded_breaks_every_test(tmp_path):
    result = Project(tmp_path, SHOP | {"go.mod": "nonsense\n"}).check("go test ./...")
    fate = result.fate(TestResult("tax/tax_test.go::TestTax", "passed"))
    assert fate.outcome == "broken"
    assert "go.mod" in fate.detail


@needs("gotestsum")
def test_the_last_of_gotestsum_s_attempts_stands(tmp_path):
    flaky = 'func TestB(t *testing.T) { if os.Mkdir("seen", 0o700) == nil { t.Fail() } }'
    project = Project(tmp_path, {"go.mod": SHOP["go.mod"], "a_test.go": around(flaky, "os")})
    result = project.check("gotestsum --rerun-fails --packages ./...")
    assert (result.done.returncode, [*result.outcomes.values()]) == (0, ["passed"] * 3)
