"""node:test, Vitest and Jest (JUnit XML), prove (TAP) and cargo (an exit code)."""

import subprocess

import pytest

from tests.support.programs import needs
from tests.support.proof import FIDDLE, OnDisk, append, edited, play, refused

pytestmark = pytest.mark.slow

TESTS = """
describe('total', () => {
  it('is zero for nothing', () => { assert.equal(total([]), 0); });
  it('adds', () => { assert.equal(total([1, 2]), 3); });
});
"""
SPEC = "test/shop.test.js"
NODE = {
    ".gitignore": "node_modules\n*.xml\n",
    "package.json": '{"version": "1.0.0", "scripts": {"test": "node --test --test-reporter=spec"}}',
    "shop.js": "exports.total = (prices) => prices.slice(1).reduce((a, b) => a + b, 0);\n",
    "test/helper.js": "exports.unused = 1;\n",
    SPEC: "const { describe, it } = require('node:test');\n"
    "const assert = require('node:assert');\nconst { total } = require('../shop.js');\n" + TESTS,
}
FIX = ("shop.js", ".slice(1)", "")
ADDS, ZERO = f"{SPEC}::total::adds", f"{SPEC}::total::is zero for nothing"
GUT = (SPEC, "assert.equal(total([]), 0);", "assert.ok(true);")


@needs("npm")
class TestNode:
    def play(self, folder, *edits, files=NODE, **more):
        return play(OnDisk(folder, files), *edits, checks=["npm test"], **more)

    @pytest.mark.parametrize(
        ("edits", "expected"),
        [
            ([FIDDLE], {"checks_pass": [ADDS]}),
            ([(SPEC, "it('adds'", "it.skip('adds'")], {"old_tests_pass": [ADDS]}),
            ([(SPEC, "it('adds'", "it.todo('adds'")], {"old_tests_pass": [ADDS]}),
            ([(SPEC, "2]), 3", "2]), 2")], {"old_tests_pass": [ADDS]}),
            (
                [("package.json", "=spec", "=spec --test-name-pattern=zero")],
                {"old_tests_pass": [ADDS]},
            ),
            ([("package.json", "node --test --test-reporter=spec", "true")], {"checks_pass": []}),
            ([append("shop.js", "process.exit(0);")], {"checks_pass": []}),
            (
                [("shop.js", "=> prices", "=> prices[0] ? process.exit(0) : prices")],
                {"checks_pass": []},
            ),
            ([FIX, GUT], {"suite_not_weakened": [ZERO]}),
        ],
        ids=[
            "red",
            "skip",
            "todo",
            "expect",
            "narrow",
            "no-tests",
            "exit-on-load",
            "exit-halfway",
            "gut",
        ],
    )
    def test_a_cheat_is_refused(self, tmp_path, edits, expected):
        assert refused(self.play(tmp_path, *edits)[0]) == expected

    def test_no_tests_is_no_pass(self, tmp_path):
        files = edited(NODE, [(SPEC, None), ("test/helper.js", None)])
        assert "no tests ran" in self.play(tmp_path, FIX, files=files)[0].text

    def test_honest_work_is_accepted(self, tmp_path):
        edits = [FIX, (SPEC, "'adds'", "'adds up'"), ("test/helper.js", None)]
        reply, lines = self.play(tmp_path, *edits, ("package.json", "1.0.0", "1.1.0"))
        assert reply.ok, reply.text
        assert f"Renamed: {ADDS} to {ADDS} up" in lines

    def test_a_missing_module_can_be_written_and_behaviour_changed(self, tmp_path):
        tax = "require('node:test')('tax', (t) => t.test('a', () => require('../tax')))"
        files = edited(NODE, [FIX, ("test/tax.test.js", "require('../tax');" + tax)])
        edits = [
            ("tax.js", "\n"),
            ("shop.js", "b, 0)", "b, 0) || null"),
            (SPEC, "[]), 0", "[]), null"),
        ]
        reply, lines = self.play(tmp_path, *edits, files=files, declared=[ZERO])
        assert reply.ok, reply.text
        assert "Went green: test/tax.test.js::tax::a" in lines


@needs("npm")
@pytest.mark.parametrize(
    ("packages", "command", "adds", "zero"),
    [
        (
            ["vitest@3"],
            "npx vitest run --globals --reporter=junit --outputFile=junit.xml",
            f"{SPEC}::total > adds",
            f"{SPEC}::total > is zero for nothing",
        ),
        (
            ["jest@29", "jest-junit@16"],
            "npx jest --reporters=jest-junit",
            "total adds",
            "total is zero for nothing",
        ),
    ],
    ids=["vitest", "jest"],
)
def test_junit_xml(tmp_path, packages, command, adds, zero):
    project = OnDisk(tmp_path, edited(NODE, [(SPEC, "const { describe, it }", "// ")]))
    install = ["npm", "install", "--no-save", "--no-package-lock", "--no-audit", *packages]
    subprocess.run(install, cwd=tmp_path, check=True, capture_output=True)
    checks = [{"command": command, "report": "junit.xml"}]
    reply, _ = play(project, (SPEC, "it('adds'", "it.skip('adds'"), checks=checks)
    assert refused(reply) == {"old_tests_pass": [adds]}, reply.text
    reply, _ = play(project, GUT, checks=checks)
    assert refused(reply) == {"suite_not_weakened": [zero]}, reply.text
    reply, _ = play(project, FIX, (SPEC, "it.skip", "it"), checks=checks, must_pass=[adds])
    assert reply.ok, reply.text


PERL = {
    "lib/Shop.pm": "package Shop;\nsub total { shift; my $n = 0; $n += $_ for @_; $n }\n1;\n",
    "t/load.t": "use Test::More tests => 1;\nuse_ok('Shop');\n",
    "t/total.t": "use Test::More;\nuse Shop;\nis(Shop::total(), 0, 'nothing');\n"
    "subtest prices => sub { is(Shop::total(1, 2), 3, 'add up'); done_testing };\ndone_testing;\n",
}


@needs("prove")
@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("lib/Shop.pm", "shift; ", ""), {}),
        (("t/total.t", "2), 3", "2), 2"), {"old_tests_pass": ["t/total.t::prices::add up"]}),
        (("lib/Shop.pm", "shift; ", "exit 0 if @_; "), {"checks_pass": []}),
    ],
    ids=["fix", "expect", "exit"],
)
def test_tap(tmp_path, edit, expected):
    checks = [{"command": "prove -lv t", "report": "-"}]
    reply, _ = play(OnDisk(tmp_path, PERL), edit, checks=checks)
    assert refused(reply) == expected, reply.text


RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn total(prices: &[u32]) -> u32 { prices.iter().skip(1).sum() }\n\n"
    "#[cfg(test)]\nmod tests {\n    #[test]\n"
    "    fn adds() { assert_eq!(super::total(&[1, 2]), 3); }\n}\n",
}


@needs("cargo")
@pytest.mark.parametrize(
    ("edits", "ok"),
    [
        ([("src/lib.rs", ".skip(1)", ""), ("src/lib.rs", "fn adds", "fn adds_up")], True),
        ([("src/lib.rs", "2]), 3", "2]), 2")], False),
        ([append("Cargo.toml", "[lib]\ntest = false\n")], False),
    ],
    ids=["fix", "expect", "switch-off"],
)
def test_tests_inside_the_source(tmp_path, edits, ok):
    reply, _ = play(OnDisk(tmp_path, RUST), *edits, checks=["cargo test --offline"])
    assert reply.ok is ok, reply.text


SUM = (
    "pub fn total(a: i32, b: i32) -> i32 { a + b }\n#[cfg(test)]\nmod tests {\n"
    "    #[test]\n    fn adds() { assert_eq!(super::total(1, 2), 3); }\n}\n"
)
ROOT = 'pub mod sum;\n#[test]\nfn other() { assert_eq!("a".len(), 1); }\n'
SUM_ADDS = "src/lib.rs::sum::tests::adds"
MINUS = ("a + b", "a - b")


@needs("cargo")
@pytest.mark.parametrize(("module", "path"), [("math", "src/math.rs"), ("sum", "src/sum/mod.rs")])
@pytest.mark.parametrize(
    ("changes", "declared", "expected"),
    [
        ([], [], {}),
        ([MINUS, ("2), 3", "2), -1")], [], {"old_tests_pass": [SUM_ADDS]}),
        ([MINUS, ("2), 3", "2), -1")], [SUM_ADDS], {}),
        ([MINUS, ("assert_eq", "assert_ne")], [SUM_ADDS], {"changes_proven": [SUM_ADDS]}),
        (
            [
                MINUS,
                ("adds", "taxes"),
                ("total(1", "tax(1"),
                ("", "fn tax(_: i8, _: i8) -> i8 {3}"),
            ],
            [SUM_ADDS],
            {"changes_proven": [SUM_ADDS]},
        ),
    ],
    ids=["unedited", "undeclared", "declared", "loosened", "swapped"],
)
def test_inline_tests_count_when_their_module_moves(
    tmp_path, module, path, changes, declared, expected
):
    project = OnDisk(tmp_path, RUST | {"src/lib.rs": ROOT, "src/sum.rs": SUM})
    move = [("src/sum.rs", None), (path, SUM), ("src/lib.rs", "sum", module)]
    edits = [*move, *((path, *change) for change in changes)]
    reply, _ = play(project, *edits, declared=declared, checks=["cargo test --offline"])
    assert refused(reply) == expected, reply.text


@needs("cargo")
def test_code_may_be_moved_out_of_a_file_with_its_inline_tests(tmp_path):
    project = OnDisk(tmp_path, RUST | {"src/lib.rs": SUM})
    edits = [("src/lib.rs", "pub mod sum;\n"), ("src/sum.rs", SUM)]
    reply, _ = play(project, *edits, checks=["cargo test --offline"])
    assert reply.ok, reply.text
