// Adds a reporter to Jest's own. `--reporters` would replace those that the project configured.
'use strict';
const shared = require('./report.cjs');

const { Report, around, brief, hideFromChildren, isOurs, local, narrowed, numbering } = shared;
const RUNS_NO_TESTS = ['clearCache', 'collectTests', 'listTests', 'showConfig'];
const wrapped = new WeakSet();
let reporter;

function outcomeOf({ status, failing }) {
  if (status === 'passed') return failing ? 'xfailed' : 'passed';
  return status === 'failed' ? 'failed' : 'skipped';
}

/** Why a file failed as a whole. Jest puts a page of advice before a syntax error's details. */
function causeOf({ testExecError: error, failureMessage }) {
  const text = error?.message ? error : error?.stack || failureMessage;
  const details = /unexpected token[^]*Details:\S*\s+([^]+)/.exec(error?.message ?? '');
  return details ? details[1] : text;
}

class Reporter {
  constructor() {
    this.report = new Report('jest');
    this.started = false;
    this.pending = 0;
  }

  onRunStart({ numTotalTestSuites }) {
    this.started = true;
    this.pending = numTotalTestSuites;
  }

  onTestResult({ path }, result) {
    const file = local(path);
    const distinct = numbering();
    for (const test of result.testResults) {
      const id = distinct([file, ...(test.ancestorTitles ?? []), test.title].join('::'));
      const outcome = outcomeOf(test);
      const detail = outcome === 'failed' ? brief(test.failureMessages?.join('\n')) : '';
      this.report.say({ id, outcome, file, detail });
    }
    if (result.testExecError) this.report.broken(file, causeOf(result));
    this.pending -= 1;
  }

  onRunComplete() {
    this.report.end(this.pending > 0 ? `jest did not run ${this.pending} of its files` : '');
  }

  getLastError() {}
}

/** Since Jest 27 the schedulers' class is not exported, so one is made only to reach it. */
async function schedulerPrototype(core) {
  if (!core.createTestScheduler) return core.TestScheduler.prototype;
  return Object.getPrototypeOf(await core.createTestScheduler({ reporters: [] }, {}, {}));
}

async function joinSchedulers(core) {
  const prototype = await schedulerPrototype(core);
  if (wrapped.has(prototype)) return;
  wrapped.add(prototype);
  around(prototype, 'scheduleTests', function (schedule, tests, ...rest) {
    if (!reporter || reporter.started) return schedule(tests, ...rest);
    this.addReporter(reporter);
    return schedule(narrowed(tests, (test) => test.path), ...rest);
  });
}

/** One failure must not hide other results, and a snapshot that differs must fail its test. */
function unforgiving(argv) {
  const flags = { ...argv };
  if (typeof argv.bail !== 'string') flags.bail = 0; // A string is the path that followed it.
  if (argv.updateSnapshot) Object.assign(flags, { updateSnapshot: false, ci: false });
  return flags;
}

shared.whenLoaded(/\/@jest\/core\/build\/(jest|index)\.js$/, (loaded) => {
  const core = loaded.exports;
  if (!core.createTestScheduler && !core.TestScheduler) return;

  async function runCLI(argv, ...rest) {
    if (!isOurs() || RUNS_NO_TESTS.some((flag) => argv[flag])) return core.runCLI(argv, ...rest);
    hideFromChildren();
    const ours = (reporter = new Reporter());
    process.on('exit', () => ours.started || ours.report.end('no tests ran'));
    await joinSchedulers(core);
    return core.runCLI(unforgiving(argv), ...rest);
  }

  loaded.exports = Object.defineProperty({ ...core, runCLI }, '__esModule', { value: true });
});
