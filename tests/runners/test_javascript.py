"""Jest, Vitest and Mocha give the same results for the same tests."""

import json
import re
from pathlib import Path

import pytest

from rolebound.runners.node import MISSING_NAME
from tests.support.javascript import MODULES, Folder, needs_modules

pytestmark = [pytest.mark.slow, needs_modules]

HEAD = """
const assert = require('assert');
const first = globalThis.beforeAll ?? before, last = globalThis.afterAll ?? after;
"""
SHOP = """
describe('total', () => {
  it('fails', () => assert.strictEqual(1 + 1, 3));
  it('adds', () => {});
  it('adds', () => require('../shop.cjs').refund());
  it.skip('is skipped', () => {});
  it.todo ? it.todo('is to do') : it('is to do');
  describe('of many', () => { for (const n of [1, 2]) it(`takes ${n}`, () => {}); });
});
describe('set-up', () => {
  first(() => { throw new Error('no database'); });
  it('needs it', () => {});
  it.skip('does not', () => {});
});
describe('retried', function () {
  let attempts = 0;
  const flaky = () => assert.ok(++attempts > 1);
  if (typeof jest !== 'undefined') jest.retryTimes(1);
  else this?.retries?.(1);
  process.env.VITEST ? it('passes at last', { retry: 1 }, flaky) : it('passes at last', flaky);
});
it('starts a runner', () => {
  const inner = require('child_process').spawnSync('mocha', ['inner.cjs'], { encoding: 'utf8' });
  assert.match(inner.stdout, /1 failing/);
}, 60000)?.timeout?.(60000);
"""
FILES = {
    "package.json": "{}",
    "shop.cjs": "",
    "inner.cjs": "it('is not ours', () => { throw new Error(); });",
    "test/broken.test.js": "describe('tax', () => { it('a', () => {}); require('../tax'); });",
    "test/shop.test.js": HEAD + SHOP,
    "test/tidy.test.js": HEAD
    + "describe('tidy', () => { it('a', () => {}); last(() => assert.fail('left a mess')); });",
}
EXPECTED = {
    "test/broken.test.js": "broken",
    "test/shop.test.js::total::fails": "failed",
    "test/shop.test.js::total::adds": "passed",
    "test/shop.test.js::total::adds #2": "failed",
    "test/shop.test.js::total::is skipped": "skipped",
    "test/shop.test.js::total::is to do": "skipped",
    "test/shop.test.js::total::of many::takes 1": "passed",
    "test/shop.test.js::total::of many::takes 2": "passed",
    "test/shop.test.js::set-up::needs it": "failed",
    "test/shop.test.js::set-up::does not": "skipped",
    "test/shop.test.js::retried::passes at last": "passed",
    "test/shop.test.js::starts a runner": "passed",
    "test/tidy.test.js::tidy::a": "passed",
}
JEST, VITEST = "jest -i", "vitest run --globals"
OLD_MOCHA = f"{MODULES}/../../old-mocha/node_modules/.bin/mocha"
PASSES = "it('a', () => {});"


@pytest.mark.parametrize(
    ("command", "tool", "untidy"),
    [
        ("jest --bail --maxWorkers=2", "jest", "test/tidy.test.js"),
        (f"{VITEST} --bail=1", "vitest", "test/tidy.test.js::tidy"),
        ("mocha --bail", "mocha", "test/tidy.test.js::tidy"),
        ("mocha --bail --parallel --jobs 2", "mocha", "test/tidy.test.js::tidy"),
        pytest.param(f"{OLD_MOCHA} --bail", "mocha", "test/tidy.test.js::tidy", id="mocha-4"),
    ],
)
def test_every_test_has_its_result(tmp_path, command, tool, untidy):
    run = Folder(tmp_path, FILES).run(command)
    assert run.outcomes == {**EXPECTED, untidy: "broken"}, run.output
    assert (run.problems, run.tools) == ([], {tool})
    assert run.exit_code
    details = {test.name: test.detail for test in run.tests.values()}
    assert "no database" in details["needs it"]
    assert "left a mess" in run.tests[untidy].detail
    assert re.search(MISSING_NAME, details["test/broken.test.js"])
    assert re.search(MISSING_NAME, run.tests["test/shop.test.js::total::adds #2"].detail)
    assert not re.search(MISSING_NAME, details["fails"])
    assert not any(re.search(r"(?m)^\s+at ", detail) for detail in details.values())
    assert all(test.id.startswith(test.file) and test.file for test in run.tests.values())


@pytest.mark.parametrize("command", [JEST, VITEST, "mocha"])
@pytest.mark.parametrize(
    "source", ["process.exit(0);", "it('b', () => process.exit(0));"], ids=["on-load", "midway"]
)
def test_an_early_exit_is_no_pass(tmp_path, command, source):
    run = Folder(tmp_path, {"package.json": "{}", "test/a.test.js": PASSES + source}).run(command)
    assert run.problems or any(test.red for test in run.tests.values())


def test_mocha_reports_what_it_leaves_out_and_prints_the_same(tmp_path):
    files = {
        ".mocharc.json": '{"reporter": "tap", "node-option": ["no-warnings"]}',
        "test/a.mjs": "await 0; it.only('a', () => {}); it.only('b', () => {}); it('c', () => {});",
    }
    project = Folder(tmp_path, files)
    plain = project.run("NODE_OPTIONS= ROLEBOUND_REPORTS= mocha --grep b --invert").output
    run = project.run("mocha --grep b --invert")
    assert (run.output, run.exit_code) == (plain, 0)
    assert list(run.outcomes.values()) == ["passed", "skipped", "skipped"]


@pytest.mark.parametrize(
    ("command", "settings", "text"),
    [
        (JEST, "jest.config.js", "module.exports = {reporters: ['jest-junit']};"),
        (
            VITEST,
            "vitest.config.mjs",
            "export default {test: {reporters: ['junit'], outputFile: 'junit.xml'}};",
        ),
    ],
    ids=["jest", "vitest"],
)
def test_narrowing_snapshots_and_configured_reporters(tmp_path, command, settings, text):
    tests = """
        it.only.each([1])('takes %i', (n) => expect(n).toMatchInlineSnapshot(`2`));
        it('is left out', () => {});
    """
    files = {"package.json": '{"name": "shop"}', settings: text}
    project = Folder(tmp_path, {**files, "a.test.js": tests, "b.test.js": PASSES})
    run = project.run(f"{command} -u", only=["a.test.js::takes 1"])
    assert run.outcomes == {"a.test.js::takes 1": "failed", "a.test.js::is left out": "skipped"}
    assert Path(run.folder, "a.test.js").read_text() == tests
    assert "takes 1" in Path(run.folder, "junit.xml").read_text()


def test_a_test_in_two_jest_projects_has_its_worse_result(tmp_path):
    projects = [{"displayName": str(n), "globals": {"N": n}} for n in (1, 2)]
    files = {
        "package.json": json.dumps({"jest": {"projects": projects}}),
        "a.test.js": "it('a', () => expect(N).toBe(1));",
    }
    assert Folder(tmp_path, files).run(JEST).outcomes == {"a.test.js::a": "failed"}


def test_vitest_reports_expected_failures_and_stray_errors(tmp_path):
    tests = """
        it.fails('a', () => expect(1).toBe(2));
        it('b', () => new Promise((done) => { Promise.reject(Error('stray')); setTimeout(done); }));
    """
    run = Folder(tmp_path, {"package.json": "{}", "a.test.ts": tests}).run(VITEST)
    expected = {"a.test.ts::a": "xfailed", "a.test.ts::b": "passed", "a.test.ts": "broken"}
    assert run.outcomes == expected


def test_a_command_that_runs_no_tests_leaves_no_report(tmp_path):
    project = Folder(tmp_path, {"package.json": "{}", "a.test.js": PASSES})
    run = project.run("jest --listTests && mocha --version && vitest --version")
    assert (run.exit_code, run.tools) == (0, set())


CORE_OF_JEST_26 = """
class TestScheduler {
  addReporter(reporter) { this.reporter = reporter; }
  async scheduleTests([test]) {
    this.reporter.onRunStart({ numTotalTestSuites: 1 });
    this.reporter.onTestResult(test, { testResults: [{ title: 'a', status: 'passed' }] });
    this.reporter.onRunComplete();
  }
}
const runCLI = () => new TestScheduler().scheduleTests([{ path: `${process.cwd()}/a.test.js` }]);
module.exports = { TestScheduler, runCLI };
"""


def test_a_jest_that_exports_its_scheduler_is_heard(tmp_path):
    files = {
        "old/@jest/core/build/jest.js": CORE_OF_JEST_26,
        "start.cjs": "require('./old/@jest/core/build/jest.js').runCLI({});",
    }
    run = Folder(tmp_path, files).run("node start.cjs")
    assert (run.outcomes, run.problems) == ({"a.test.js::a": "passed"}, []), run.output
