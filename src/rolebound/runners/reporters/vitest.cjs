// Adds a reporter to Vitest's own. `--reporter` would replace those that the project configured.
'use strict';
const Module = require('module');
const { pathToFileURL } = require('url');
const shared = require('./report.cjs');

const { Report, around, brief, hideFromChildren, isOurs, local, narrowed, numbering } = shared;
const COMMAND = /\/vitest(\.mjs)?$|\/vitest\/dist\/cli[\w-]*\.js$/;
const EVENT = 'rolebound:vitest';

const describe = (errors) => errors.map(brief).join('\n');
const isSkipped = (task) => task.mode === 'skip' || task.mode === 'todo';
const testsOf = (task) => (task.tasks ? task.tasks.flatMap(testsOf) : [task]);
const hasEnded = (test) => ['pass', 'fail'].includes(test.result?.state);

class Reporter {
  constructor() {
    this.report = new Report('vitest');
    this.started = false;
    // When a hook fails, Vitest marks the tests after it as skipped, like those that were meant to be.
    this.meantToRun = new Set();
  }

  onCollected(files = []) {
    const tests = files.flatMap(testsOf).filter((test) => !isSkipped(test));
    tests.forEach((test) => this.meantToRun.add(test.id));
  }

  onTestModuleCollected({ task }) {
    this.onCollected([task]);
  }

  wasKeptFromRunning(test) {
    return this.meantToRun.has(test.id) && !hasEnded(test);
  }

  resultOf(test, hookErrors) {
    const { state, errors = [] } = test.result ?? {};
    if (state === 'pass') return { outcome: test.fails ? 'xfailed' : 'passed' };
    if (state === 'fail') return { outcome: 'failed', detail: describe(errors.slice(-1)) };
    if (hookErrors.length && this.wasKeptFromRunning(test)) {
      return { outcome: 'failed', detail: describe(hookErrors) };
    }
    return isSkipped(test) || state === 'skip' ? { outcome: 'skipped' } : undefined;
  }

  writeFile(top) {
    const file = local(top.filepath);
    const distinct = numbering();
    const write = (task, name, inherited) => {
      if (!task.tasks) {
        const id = distinct(name);
        const result = this.resultOf(task, inherited);
        this.report.say(result ? { id, file, ...result } : { collected: [id] });
        return;
      }
      // A hook's failure is that of the tests that it kept from running, or else of its group.
      const errors = task.result?.errors ?? [];
      if (errors.length && !testsOf(task).some((test) => this.wasKeptFromRunning(test))) {
        this.report.say({ id: name, outcome: 'broken', file, detail: describe(errors) });
      }
      for (const child of task.tasks) write(child, `${name}::${child.name}`, [...inherited, ...errors]);
    };
    write(top, file, []);
  }

  end({ state, config }, failure) {
    state.getFiles().forEach((file) => this.writeFile(file));
    const problems = failure ? [failure] : [];
    for (const error of config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors()) {
      if (error?.VITEST_TEST_PATH) this.report.broken(local(error.VITEST_TEST_PATH), error);
      else problems.push(error);
    }
    this.report.end(problems.length ? `vitest failed outside its tests: ${brief(problems[0])}` : '');
  }
}

/** One failure must not hide other results, and a snapshot that differs must fail its test. */
function makeUnforgiving(vitest) {
  for (const { config } of [vitest, ...vitest.projects]) {
    config.bail = 0;
    const { snapshotOptions } = config;
    if (snapshotOptions?.updateSnapshot === 'all') snapshotOptions.updateSnapshot = 'new';
  }
}

async function start(original, ...args) {
  if (!isOurs() || this.mode === 'benchmark') return original(...args);
  hideFromChildren();
  makeUnforgiving(this);
  const reporter = new Reporter();
  this.reporters.push(reporter);
  around(this, 'runFiles', (runFiles, files, ...rest) => {
    reporter.started = true;
    const isolated = this.projects.every(({ config }) => config.isolate !== false);
    return runFiles(isolated ? narrowed(files, (file) => file.moduleId ?? file[1]) : files, ...rest);
  });
  // With no test files, Vitest throws or exits. Its exit code says whether that is a failure.
  process.on('exit', () => reporter.started || reporter.report.end());
  let failure;
  try {
    return await original(...args);
  } catch (error) {
    throw (failure = error);
  } finally {
    if (reporter.started) reporter.end(this, failure);
  }
}

/** Has the module that defines the class `Vitest` announce it, since few versions export it. */
function announcing(url, loaded, event) {
  if (!url.includes('/vitest/dist/') || !/^(class Vitest|var Vitest = class) /m.test(loaded.source)) {
    return loaded;
  }
  return { ...loaded, source: `${loaded.source}\nglobalThis.process.emit('${event}', Vitest);` };
}

function awaitVitest() {
  let hooks;
  if (Module.registerHooks) {
    const load = (url, context, next) => announcing(url, next(url, context), EVENT);
    hooks = Module.registerHooks({ load });
  } else {
    // Before Node.js 22.15, hooks are a module that runs in another thread.
    const source = `export const load = async (url, context, next) =>
      (${announcing})(url, await next(url, context), '${EVENT}');`;
    Module.register?.(`data:text/javascript,${encodeURIComponent(source)}`, pathToFileURL(__filename));
  }
  process.once(EVENT, (Vitest) => {
    hooks?.deregister();
    around(Vitest.prototype, 'start', start);
  });
}

if (isOurs() && COMMAND.test(process.argv[1] ?? '')) awaitVitest();
