// Listens to Mocha's runner. Mocha takes only one `--reporter`, and that is the project's.
'use strict';
const shared = require('./report.cjs');

const { Report, around, brief, hideFromChildren, isOurs, local, numbering } = shared;
const recordings = new WeakMap(); // By root suite, which a Mocha and its runner share.

function testsOf(suite) {
  return [...suite.tests, ...suite.suites.flatMap(testsOf)];
}

function firstAttempt(test) {
  if (test.retriedTest) return test.retriedTest() ?? test;
  const isCopied = ({ title, fn }) => title === test.title && fn === test.fn; // Before Mocha 7.
  return (test.currentRetry() && test.parent.tests.find(isCopied)) || test;
}

/** One failure must not hide the other results. */
function neverBail(suite) {
  suite.bail(false);
  suite.suites.forEach(neverBail);
}

/** The results of one Mocha. They are written at the end, since a test may fake the file system. */
class Recording {
  constructor(mocha) {
    this.mocha = mocha;
    this.report = new Report('mocha');
    this.distinct = numbering();
    this.results = new Map();
    this.failedHooks = [];
    this.hasBrokenFile = false;
    this.loading = undefined;
    this.onExit = (code) => {
      if (this.loading) this.report.broken(local(this.loading), `It exited with code ${code}.`);
      this.writeResults();
    };
    process.on('exit', this.onExit);
  }

  /**
   * Mocha would stop at a file that cannot be loaded, and no other test would have a result.
   * This makes each file in turn Mocha's only one, and yields what to do if it throws.
   */
  *eachFile() {
    const { files, suite } = this.mocha;
    try {
      for (const file of files) {
        const [tests, suites] = [suite.tests.length, suite.suites.length];
        this.mocha.files = [file];
        this.loading = file;
        yield (error) => {
          this.carryOn(file, error);
          suite.tests.length = tests;
          suite.suites.length = suites;
        };
      }
    } finally {
      this.mocha.files = files;
      this.loading = undefined;
    }
  }

  carryOn(file, error) {
    const { suite, options } = this.mocha;
    this.report.broken(local(file), error);
    if (options.isWorker) {
      this.end();
      throw error;
    }
    console.error('\n Exception during run:', error);
    this.hasBrokenFile = true;
    // The interface may be left inside a `describe`, which would then hold every later file.
    suite.setMaxListeners(0);
    this.mocha.ui(options.ui);
  }

  /** A test's result, which starts with no outcome. A retry is a copy of the first attempt. */
  resultOf(attempt) {
    const test = firstAttempt(attempt);
    if (!this.results.has(test)) {
      const file = local(test.file ?? test.parent?.file ?? '.') || '.';
      const id = this.distinct([file, ...test.titlePath()].join('::'));
      this.results.set(test, { id, file });
    }
    return this.results.get(test);
  }

  /** Tests that `.only` or `--grep` leaves out are skipped. */
  collect(runner) {
    const { grep, invert } = this.mocha.options;
    const matches = (test) => !grep || (test.fullTitle().search(grep) >= 0) !== Boolean(invert);
    const chosen = new Set(testsOf(runner.suite).filter(matches));
    testsOf(runner.suite).forEach((test) => this.resultOf(test));
    for (const [test, result] of this.results) {
      if (!chosen.has(test) || test.isPending()) result.outcome = 'skipped';
    }
    this.report.say({ collected: [...this.results.values()].map(({ id }) => id) });
    neverBail(runner.suite);
  }

  listen(runner) {
    const passed = this.mocha.options.dryRun ? 'skipped' : 'passed';
    const settle = (test, outcome, detail) => {
      const result = this.resultOf(test);
      if (result.outcome !== 'failed') Object.assign(result, { outcome, detail });
    };
    testsOf(runner.suite).forEach((test) => this.resultOf(test)); // Before `.only` drops any.
    runner.on('start', () => this.collect(runner));
    runner.on('pass', (test) => settle(test, passed));
    runner.on('pending', (test) => settle(test, 'skipped'));
    runner.on('fail', (failed, error) => {
      if (failed.type === 'test') settle(failed, 'failed', brief(error));
      else this.failedHooks.push({ hook: failed, detail: `${failed.title}\n${brief(error)}` });
    });
  }

  /** A hook's failure is that of the tests that it kept from running, or else of its group. */
  blame({ hook, detail }) {
    const group = hook.parent;
    const results = testsOf(group).map((test) => this.resultOf(test));
    const unrun = results.filter(({ outcome }) => !outcome);
    unrun.forEach((result) => Object.assign(result, { outcome: 'failed', detail }));
    if (unrun.length) return;
    const file = local(hook.file ?? group.file ?? '.') || '.';
    const id = [file, ...group.titlePath()].join('::');
    this.results.set(hook, { id, outcome: 'broken', file, detail });
  }

  writeResults() {
    this.failedHooks.forEach((failure) => this.blame(failure));
    for (const result of this.results.values()) {
      if (result.outcome) this.report.say(result);
    }
  }

  end() {
    process.removeListener('exit', this.onExit);
    recordings.delete(this.mocha.suite);
    this.writeResults();
    this.report.end();
  }
}

function recordingOf(mocha) {
  if (isOurs()) {
    recordings.set(mocha.suite, new Recording(mocha));
    // With `--parallel` the tests are run by child processes, and each reports its own.
    if (!isParallel(mocha)) hideFromChildren();
  }
  return recordings.get(mocha.suite);
}

function isParallel({ options }) {
  return options.parallel && !options.isWorker && !(options.jobs <= 1);
}

async function loadFilesAsync(load, ...args) {
  const recording = recordingOf(this);
  if (!recording || !this.files.length) return load(...args);
  for (const onError of recording.eachFile()) await load(...args).catch(onError);
}

/** Before Mocha 7.1 this was the only way to load, and `run` called it. */
function loadFiles(load, done) {
  const recording = recordings.get(this.suite);
  if (!recording) return load(done);
  for (const onError of recording.eachFile()) {
    try {
      load();
    } catch (error) {
      onError(error);
    }
  }
  done?.();
}

function run(start, done) {
  const recording = recordingOf(this);
  if (!recording) return start(done);
  this.options.bail = false;
  return start((failures) => {
    recording.end();
    done?.(recording.hasBrokenFile ? 1 : failures);
  });
}

/** The runner of `--parallel` has a method of its own, and is not heard. */
function runTests(start, ...args) {
  recordings.get(this.suite)?.listen(this);
  return start(...args);
}

shared.whenLoaded(/\/mocha\/lib\/mocha\.c?js$/, ({ exports: Mocha }) => {
  if (!Mocha.Suite?.prototype.titlePath) return; // Before Mocha 4.
  if (Mocha.prototype.loadFilesAsync) around(Mocha.prototype, 'loadFilesAsync', loadFilesAsync);
  else around(Mocha.prototype, 'loadFiles', loadFiles);
  around(Mocha.prototype, 'run', run);
  around(Mocha.Runner.prototype, 'run', runTests);
});
