// Writes a result for each test of `node:test`.
//
// It listens to the runner's event stream instead of being a `--test-reporter`, because Node.js
// refuses to start if a reporter from the environment meets one on the command line.
'use strict';
const { readFileSync } = require('fs');
const { resolve } = require('path');
const { Readable } = require('stream');
const shared = require('./report.cjs');

const { Report, brief, hideFromChildren, isOurs, isWanted, numbering } = shared;
const { NODE_TEST_CONTEXT: child } = process.env;
const distinct = numbering();
const stack = [];
let report, file, stream, crash, ended, failed, drained;
let pending = 0;

const say = (line) => report.say(line);
const local = (path) => shared.local(path.replace(/^file:\/\//, ''));

function begin() {
  report = new Report('node');
  file = child ? local(process.argv[1]) : undefined;
  hideFromChildren();
  process.on('uncaughtExceptionMonitor', (error) => (crash ??= brief(error)));
  process.on('beforeExit', () => (drained = true));
  process.on('exit', (code) => {
    // It was cut off before it could declare its tests.
    if (!code && !stream && !drained && readFileSync(process.argv[1]).includes('node:test')) return;
    const id = file ?? local(process.argv[1] ?? '.');
    if (code && !failed) say({ id, outcome: 'broken', file: id, detail: crash ?? `exit code ${code}` });
    // A file that never uses node:test is one test, which passes by not failing.
    else if (!stream) say({ id, outcome: 'passed', file: id });
    if (ended || !stream || (code && !pending)) report.end();
  });
}

function finish(passed, { name, nesting, skip, todo, details, file: source }) {
  const { error, type } = details ?? {};
  const parent = type === 'suite' || stack.length > nesting + 1;
  const home = file ?? local(source ?? '.');
  const id = [home, ...stack.slice(0, nesting), name].join('::');
  stack.length = nesting;
  pending -= 1;
  // A parent's subtests stand in for it, unless it failed for a reason of its own.
  if (parent && (passed ? !skip : error?.failureType === 'subtestsFailed')) return;
  const marked = (mark) => mark !== undefined && mark !== false;
  let outcome = passed ? 'passed' : 'failed';
  if (marked(todo)) outcome = 'xfailed';
  else if (marked(skip) && passed) outcome = 'skipped';
  failed ||= outcome === 'failed';
  say({ id: distinct(id), outcome, file: home, detail: passed ? '' : brief(error?.cause ?? error) });
}

function hear(source, type, data) {
  if (!stream) {
    stream = source;
    // The runner's own process has files for tests. Its children report.
    const isFile = data.nesting === 0 && data.file && resolve(data.name ?? '') === data.file;
    if (isOurs() && !isFile) begin();
  }
  if (source !== stream || !report) return;
  if (type === 'test:enqueue') pending += 1;
  else if (type === 'test:start') stack.splice(data.nesting, Infinity, data.name);
  else if (type === 'test:plan') data.nesting ? stack.push('') : (ended = true);
  else finish(type === 'test:pass', data);
}

if (isOurs()) {
  // Each file has a process of its own, so one that is not asked for can be left out.
  if (child && process.argv[1] && !isWanted(process.argv[1])) process.exit(0);
  if (child && process.argv[1]) begin();
  const events = new Set(['test:enqueue', 'test:start', 'test:plan', 'test:pass', 'test:fail']);
  const inherited = Object.getPrototypeOf(Readable.prototype);
  Readable.prototype.emit = function (type, data) {
    if (events.has(type) && this.constructor.name === 'TestsStream') hear(this, type, data);
    return inherited.emit.apply(this, arguments);
  };
}
