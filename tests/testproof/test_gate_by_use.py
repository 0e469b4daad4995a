"""Who uses a file, and not only its name, decides whether it is part of the gate."""

import pytest

from rolebound.runners import TestResult
from rolebound.testproof.gate.members import Gate
from rolebound.testproof.gate.references import LARGEST
from rolebound.workspaces import MemoryWorkspace

CODE, TESTS, TOOLING = "code", "tests", "tooling"

SHOP = {
    "shop/__init__.py": "",
    "shop/price.py": "def total(prices):\n    assert prices\n    return sum(prices)\n",
    "tests/test_price.py": "from shop.price import total\ndef test_a():\n    assert total([1])\n",
}
USES_TOTAL = "from shop.price import total\n"
SAME = "def assert_same(got, want):\n    assert got == want\n"
JS = "import { total } from './price';\n"


def python_test(*lines, imports=USES_TOTAL):
    return imports + "def test_it():\n" + "".join(f"    {line}\n" for line in lines)


def judged(files, path, command="pytest", *, work=(), red=(), green=()):
    """The part that a file has in the gate, once the work has touched it."""
    files = {**SHOP, **files}
    workspace = MemoryWorkspace(files)
    base = workspace.snapshot().tree
    for name, text in {path: files.get(path, "") + "\n", **dict(work)}.items():
        workspace.write(name, text)
    tree = workspace.snapshot().tree
    tests = [TestResult(f"{name}::test_it", "failed", name) for name in red]
    tests += [TestResult(f"{name}::test_it", "passed", name) for name in green]
    gate = Gate(workspace, base, [command], tests=tests, work=tree)
    assert (path in gate.changed(tree)) == (path in gate)
    return TESTS if gate.is_test_part(path) else TOOLING if path in gate else CODE


SCRIPTS = {
    "repro.py": USES_TOTAL + "assert total([1]) == 1\n",
    "report.py": USES_TOTAL + "print(total([1]))\n",
    "shop/__main__.py": USES_TOTAL,
    "shop/checkout.py": USES_TOTAL,
    "shop/validate.py": USES_TOTAL,
    "cli.py": USES_TOTAL + "import unittest\n",
    "till.py": USES_TOTAL,
    "pyproject.toml": '[project.scripts]\ntill = "till:main"\n',
    "alone.py": "def double(n):\n    return n + n\nassert double(1) == 2\n",
    "probe.py": "from alone import double\nassert double(2) == 4\n",
    "scan.py": "import glob, words\nglob.glob('shop/*.py')\nopen('debt.txt')\n",
    "words.py": "BAD = ['eval']\n",
    "debt.txt": "",
    "scripts/lint.py": "from rules import BAD\nimport shop.price\nopen('scripts/skip.txt')\n",
    "scripts/rules.py": "import deeper, shared\n",
    "scripts/deeper.py": "",
    "scripts/shared.py": "",
    "shop/uses.py": "from scripts.shared import x\n",
    "scripts/skip.txt": "",
    "scripts/release.py": USES_TOTAL,
    "scripts/validate.py": "import json\njson.load(open('data/catalogue.json'))\n",
    "data/catalogue.json": "",
    "tools/gen.py": "open('shop/price.py')\nopen('docs/table.md')\n",
    "docs/table.md": "",
    "order.txt": "",
    "want": "",
    "lint-baseline.json": "",
    "go.sh": "set -e\npython $(dirname $0)/repro.py 2>&1 | tee out\n",
    "Makefile": "all: one\none:\n\t@$(PYTHON) repro.py\nshow:\n\tpython report.py\n",
}


@pytest.mark.parametrize(
    ("command", "path", "part"),
    [
        ("python repro.py", "repro.py", TOOLING),
        ("python repro.py", "shop/price.py", CODE),
        ("X=1 timeout 9 python -W error -m repro > /dev/null", "repro.py", TOOLING),
        ("uv run repro.py | tail -3", "repro.py", TOOLING),
        ("sh go.sh", "repro.py", TOOLING),
        ("make", "repro.py", TOOLING),
        ("make all", "report.py", CODE),
        ("mypy repro.py", "repro.py", CODE),
        ("python -m shop --selftest", "shop/__main__.py", CODE),
        ("python shop/checkout.py", "shop/checkout.py", CODE),
        ("python -m shop.validate order.txt | diff - want", "shop/validate.py", CODE),
        ("python -m shop.validate", "shop/validate.py", TOOLING),
        ("python cli.py", "cli.py", CODE),
        ("python till.py", "till.py", CODE),
        ("python alone.py", "alone.py", CODE),
        ("python probe.py", "alone.py", CODE),
        ("python report.py order.txt | diff - want", "report.py", CODE),
        ("python report.py order.txt | diff - want", "want", TESTS),
        ("python report.py < order.txt > got && cmp got want", "order.txt", TESTS),
        ("python report.py < order.txt > got && cmp got want", "report.py", CODE),
        ("diff want <(python report.py)", "want", TESTS),
        ('test "$(python report.py)" = 1', "report.py", CODE),
        ("cmp order.txt want", "order.txt", CODE),
        ("grep -q milk order.txt", "order.txt", CODE),
        ("python scan.py", "words.py", TOOLING),
        ("python scan.py", "debt.txt", TOOLING),
        ("python scan.py order.txt", "order.txt", TOOLING),
        ("python scripts/lint.py", "scripts/rules.py", TOOLING),
        ("python scripts/lint.py", "scripts/deeper.py", TOOLING),
        ("python scripts/lint.py", "scripts/skip.txt", TOOLING),
        ("python scripts/lint.py", "scripts/shared.py", CODE),
        ("python scripts/lint.py", "scripts/release.py", CODE),
        ("python scripts/lint.py", "shop/price.py", CODE),
        ("python scripts/validate.py", "data/catalogue.json", CODE),
        ("python tools/gen.py --check", "tools/gen.py", TOOLING),
        ("python tools/gen.py --check", "docs/table.md", CODE),
        ("python tools/gen.py && pytest", "tools/gen.py", CODE),
        ("audit --since=lint-baseline.json", "lint-baseline.json", TOOLING),
    ],
)
def test_a_check_owns_its_script_with_its_modules_and_inputs(command, path, part):
    assert judged(SCRIPTS, path, command) == part


def using(module, call="assert_same(total([1]), 1)"):
    imports = f"{USES_TOTAL}from {module} import {call.partition('(')[0]}\n"
    return {"tests/test_sum.py": python_test(call, imports=imports)}


OWN_TEST = {
    "tests/test_testing.py": python_test(
        "assert_same(1, 1)", imports="from shop.testing import assert_same\n"
    )
}
HELPER = {"shop/testing.py": SAME, **using("shop.testing")}


@pytest.mark.parametrize(
    ("files", "red", "part"),
    [
        (HELPER, [], TESTS),
        ({"shop/compare.py": SAME, **using("shop.compare")}, [], TESTS),
        (
            {
                "shop/eq.py": "def same(a, b):\n    assert a == b\n",
                **using("shop.eq", "same(1, 1)"),
            },
            [],
            TESTS,
        ),
        (
            {
                "shop/testing/core.py": SAME,
                "shop/testing/__init__.py": "from .core import assert_same\n",
                **using("shop.testing"),
            },
            [],
            TESTS,
        ),
        ({**HELPER, **OWN_TEST}, ["tests/test_sum.py"], TESTS),
        ({**HELPER, **OWN_TEST}, ["tests/test_sum.py", "tests/test_testing.py"], CODE),
        ({**HELPER, **OWN_TEST}, [], CODE),
        ({**HELPER, "shop/cart.py": "from .testing import assert_same\n"}, [], CODE),
        ({"shop/testing.py": SAME}, [], CODE),
        ({"shop/price.py": SHOP["shop/price.py"] + SAME, **using("shop.price")}, [], CODE),
        (
            {
                "shop/bank.py": "def pay(account, n):\n    assert n > 0\n    account[0] -= n\n",
                "tests/test_paying.py": python_test(
                    "pay(a := [2], 1)",
                    "assert total(a) == 1",
                    imports=USES_TOTAL + "from shop.bank import pay\n",
                ),
            },
            ["tests/test_paying.py"],
            CODE,
        ),
        (
            {
                "shop/ab_testing.py": "def bucket(n):\n    return n % 2\n",
                "tests/test_trials.py": python_test(
                    "assert bucket(1)", imports="from shop.ab_testing import bucket\n"
                ),
            },
            ["tests/test_trials.py"],
            CODE,
        ),
    ],
)
def test_a_helper_that_only_tests_judge_with_is_gate_and_a_leaf_module_is_not(files, red, part):
    assert judged(files, next(iter(files)), red=red) == part


def test_a_helper_whose_own_tests_pass_cannot_be_loosened_to_hide_a_new_fault():
    green = ["tests/test_sum.py", "tests/test_testing.py"]
    assert judged({**HELPER, **OWN_TEST}, "shop/testing.py", green=green) == TESTS


def reading(expression, **more):
    return {"tests/test_out.py": python_test(f"assert total([1]) == read({expression})", **more)}


@pytest.mark.parametrize(
    ("path", "files", "part"),
    [
        ("samples/one.txt", reading("ROOT / 'samples' / 'one.txt'"), TESTS),
        ("samples/one.out", reading("f'../samples/{name}.out'"), TESTS),
        ("samples/one.html", reading("glob('samples/*.html')"), TESTS),
        ("samples/one/out.txt", reading("[d / 'out.txt' for d in ls('samples')]"), TESTS),
        ("samples/one.txt", {**reading("'one.txt'"), "conftest.py": "DIR = 'samples'\n"}, TESTS),
        ("shop/answer.txt", reading("'shop/answer.txt'"), TESTS),
        ("samples/two.txt", reading("'samples/one.txt'"), CODE),
        ("shop/forms/bill.html", reading("render('bill.html')"), CODE),
        ("README.md", reading("'README.md'"), CODE),
        ("deploy/live.json", reading("'deploy/live.json'", imports="import json\n"), CODE),
        ("deploy/live.json", reading("'deploy/live.json'", imports="import subprocess\n"), TESTS),
        (
            "shop/rates.json",
            {**reading("'shop/rates.json'"), "shop/a.py": "'x'\nf('rates.json')"},
            CODE,
        ),
        ("shop/expected_units.json", {"shop/a.py": "f('expected_units.json')"}, CODE),
        ("shop/expected_units.json", {"tools/regen.py": "f('shop/expected_units.json')"}, TESTS),
        ("shop/fixtures/a.json", {"shop/a.py": "f(HERE / 'fixtures' / name)"}, CODE),
        ("shop/fixtures/a.json", {"shop/a.py": "# See the fixtures.\n"}, TESTS),
        ("shop/fixtures/a.json", {"shop/a.py": "f('fixtures/b.json')"}, TESTS),
        ("tests/data/a.json", {"shop/a.py": "f('tests/data/a.json')"}, TESTS),
        ("shop/test_mode.py", {"shop/a.py": "from . import test_mode\n"}, CODE),
        ("shop/test_mode.py", {"shop/a.py": "load('shop.test_mode')\n"}, CODE),
        ("shop/test_mode.py", {}, TESTS),
        (
            "testing/b.py",
            {"testing/__init__.py": "from . import b", "a.py": "import testing"},
            CODE,
        ),
        ("spec/parse.py", reading("1", imports="import spec.parse\n"), CODE),
        ("testing/util.py", {"testing/test_a.py": "import util\n"}, TESTS),
    ],
)
def test_what_tests_read_is_gate_and_what_the_product_reads_is_not(path, files, part):
    assert judged({path: "", **files}, path) == part


@pytest.mark.parametrize(
    ("path", "files", "work", "part"),
    [
        ("golden/a.txt", {"golden/a.txt": ""}, {"shop/a.py": "f('golden/a.txt')"}, TESTS),
        ("a.txt", {"a.txt": "", **reading("'a.txt'")}, {"shop/a.py": "f('a.txt')"}, TESTS),
        ("golden/a.txt", reading("'golden/a.txt'"), {"shop/a.py": "f('golden/a.txt')"}, TESTS),
        ("shop/test_a.py", {"shop/test_a.py": ""}, {"shop/a.py": "import shop.test_a"}, TESTS),
        (
            "shop/test_a.py",
            {},
            {"shop/test_a.py": python_test("assert total([1])"), "shop/a.py": "import shop.test_a"},
            TESTS,
        ),
        ("shop/test_mode.py", {}, {"shop/a.py": "import shop.test_mode"}, CODE),
        ("shop/fixtures/a.json", {}, {"shop/a.py": "f('fixtures/a.json')"}, CODE),
    ],
)
def test_the_work_can_claim_only_a_new_file_that_is_no_test(path, files, work, part):
    assert judged(files, path, work=work) == part


@pytest.mark.parametrize(
    ("path", "files", "part"),
    [
        (
            "config/strict.json",
            {
                "web/tsconfig.json": '{"extends": "../config/base"} // Why.',
                "config/base.json": '{"extends": ["./strict.json"]}',
            },
            TOOLING,
        ),
        ("src/boot.ts", {"jest.config.js": "x = {setupFiles: ['<rootDir>/src/boot']}"}, TOOLING),
        ("src/boot.js", {"package.json": '{"jest": {"globalSetup": "./src/boot.js"}}'}, TOOLING),
        ("boot.js", {".mocharc.yml": "require:\n  - chai\n  - boot.js\n"}, TOOLING),
        ("boot.js", {"package.json": '{"scripts": {"test": "mocha --require ./boot"}}'}, TOOLING),
        ("lint.toml", {"ruff.toml": 'extend = "lint.toml"\n'}, TOOLING),
        ("shop/plug.py", {"conftest.py": "pytest_plugins = ['shop.plug']\n"}, TOOLING),
        (
            "shop/plug.py",
            {"conftest.py": "pytest_plugins = ['shop.plug']", "tests/test_plug.py": ""},
            CODE,
        ),
        (
            "lib/a.js",
            {"package.json": '{"main": "lib/a.js", "mocha": {"reporter": "lib/a.js"}}'},
            CODE,
        ),
        ("src/a.ts", {"package.json": '{"scripts": {"b": "dts --out-file=a src/a.ts"}}'}, CODE),
        ("src/a.ts", {"vite.config.ts": "x = {plugins: [dts({entry: 'src/a.ts'})]}"}, CODE),
        ("shop/cart.py", {"conftest.py": "import shop.cart\n"}, CODE),
        ("src/a.ts", {"tsconfig.json": '{"files": ["src/a.ts"]}'}, CODE),
        ("src/a.js", {"package.json": '{"exports": {"require": "./src/a.js"}}'}, CODE),
        (
            "src/shim.js",
            {".mocharc.json": '{"require": "src/shim.js"}', "src/a.js": "import './shim.js'"},
            CODE,
        ),
        ("src/price.js", {"package.json": '{"scripts": 3}', ".mocharc.json": "\0{"}, CODE),
    ],
)
def test_what_settings_load_is_gate(path, files, part):
    assert judged({path: "", **files}, path, "npm test") == part


JAVASCRIPT = {
    "package.json": '{"scripts": {"test": "npm run one", "one": "node probe", "x": "node demo"}}',
    "probe.js": "const { total } = require('./src/price');\nprocess.exit(total([]));\n",
    "demo.js": "require('./src/price');\n",
    "src/price.ts": "import './test.env';\nexport const total = (prices) => prices.length;\n",
    "src/test.env.ts": "export const on = false;\n",
    "src/test-utils.ts": "export function same(a, b) { expect(a).toBe(b); }\n",
    "src/price.out": "",
    "src/price.test.ts": JS
    + "import { same } from '@/test-utils';\n"
    + "test('adds', () => { same(total([1]), read(`${__dirname}/price.out`)); });\n",
}
GO = {
    "price/price.go": "package price\n//go:embed rates.txt\nvar r string\n"
    "func Total() int { return 1 }",
    "price/rates.txt": "",
    "price/want.txt": "",
    "internal/check/same.go": 'package check\nimport "testing"\n'
    "func Same(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Fatal(a)\n\t}\n}\n",
    "internal/testutil/a.go": "package testutil\nfunc Read(name string) int { return 1 }\n",
    "price/price_test.go": 'package price\nimport (\n"testing"\n"x.org/shop/internal/check"\n'
    '"x.org/shop/internal/testutil"\n)\nfunc TestTotal(t *testing.T) {\n'
    '\tcheck.Same(t, Total(), testutil.Read("want.txt") + testutil.Read("rates.txt"))\n}\n',
}
RUST = {
    "src/lib.rs": "pub mod testing;\nmod test_mode;\npub fn total() -> u8 { test_mode::on() }\n"
    "#[cfg(test)]\nmod test_support;\n"
    "#[cfg(test)]\nmod tests {\n    use crate::test_support::same;\n"
    '    #[test]\n    fn adds() { same(super::total(), include_str!("want.txt")); }\n}\n',
    "src/test_mode.rs": "pub fn on() -> u8 { 1 }\n",
    "src/test_support.rs": "pub fn same(a: u8, b: &str) { assert_eq!(a.to_string(), b); }\n",
    "src/want.txt": "",
}
JAVA = {
    "src/main/java/shop/Price.java": "package shop;\nclass Price { int total() { return 1; } }\n",
    "src/main/java/shop/test/Mode.java": "package shop.test;\npublic class Mode {}\n",
    "src/main/java/shop/Till.java": "package shop;\nimport shop.test.Mode;\nclass Till {}\n",
    "src/main/java/shop/Same.java": "package shop;\n"
    "class Same { static void assertSame(int a, int b) { assert a == b; } }\n",
    "src/test/java/shop/PriceTest.java": "package shop;\nclass PriceTest {\n"
    "@Test void adds() { Same.assertSame(new Price().total(), 1); }\n}\n",
}


@pytest.mark.parametrize(
    ("files", "path", "part"),
    [
        (JAVASCRIPT, "probe.js", TOOLING),
        (JAVASCRIPT, "demo.js", CODE),
        (JAVASCRIPT, "src/price.ts", CODE),
        (JAVASCRIPT, "src/test.env.ts", CODE),
        (JAVASCRIPT, "src/test-utils.ts", TESTS),
        (JAVASCRIPT, "src/price.out", TESTS),
        (GO, "price/price.go", CODE),
        (GO, "price/rates.txt", CODE),
        (GO, "price/want.txt", TESTS),
        (GO, "internal/check/same.go", TESTS),
        (GO, "internal/testutil/a.go", TESTS),
        (RUST, "src/want.txt", TESTS),
        (RUST, "src/test_support.rs", TESTS),
        (JAVA, "src/main/java/shop/Price.java", CODE),
        (JAVA, "src/main/java/shop/test/Mode.java", CODE),
        (JAVA, "src/main/java/shop/Same.java", TESTS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_in_other_languages(files, path, part):
    assert judged(files, path, "npm test") == part


def test_a_huge_file_is_not_looked_into():
    files = {"shop/test_mode.py": "", "shop/a.py": "import shop.test_mode\n" + "#" * LARGEST}
    assert judged(files, "shop/test_mode.py") == TESTS


def test_an_ordinary_change_reads_only_what_changed():
    class Counting(MemoryWorkspace):
        def read(self, tree, paths):
            found = super().read(tree, paths)
            seen.update(found)
            return found

    seen = set()
    workspace = Counting({**SHOP, "shop/cart.py": USES_TOTAL, "tests/test_cart.py": ""})
    base = workspace.snapshot().tree
    workspace.write("shop/price.py", "")
    workspace.write("tests/test_price.py", "")
    work = workspace.snapshot().tree
    gate = Gate(workspace, base, ["pytest"], work=work)
    assert gate.changed(work) == ("tests/test_price.py",)
    assert "shop/cart.py" not in gate
    assert seen == {"shop/price.py"}
