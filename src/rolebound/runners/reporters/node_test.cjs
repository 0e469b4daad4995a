// Writes a result for each test of `node:test`. This file is copied to wherever the checks run.
//
// It listens to the runner's event stream instead of being a `--test-reporter`, because Node.js
// refuses to start if a reporter from the environment meets one on the command line.
'use strict';
const { openSync, readFileSync, writeSync, realpathSync } = require('fs');
const { relative, resolve, join } = require('path');
const { Readable } = require('stream');
const { isMainThread } = require('worker_threads');

const { stringify } = JSON;
const { ROLEBOUND_REPORTS: folder, ROLEBOUND_ROOT: root, NODE_TEST_CONTEXT: child } = process.env;
const seen = new Map();
const stack = [];
let fd, file, stream, crash, ended, failed, drained;
let pending = 0;

const say = (line) => writeSync(fd, stringify(line) + '\n');
const local = (path) => relative(realpathSync(root), resolve(path.replace(/^file:\/\//, '')));
const brief = (error) => String(error?.stack ?? error).replace(/^\s+at .*\n?/gm, '').slice(0, 1500);

function begin() {
  fd = openSync(join(folder, `node-${process.pid}-${process.hrtime.bigint()}.jsonl`), 'wx');
  file = child ? local(process.argv[1]) : undefined;
  delete process.env.ROLEBOUND_REPORTS; // A runner that the suite itself starts is not ours.
  say({ start: true });
  process.on('uncaughtExceptionMonitor', (error) => (crash ??= brief(error)));
  process.on('beforeExit', () => (drained = true));
  process.on('exit', (code) => {
    // It was cut off before it could declare its tests.
    if (!code && !stream && !drained && readFileSync(process.argv[1]).includes('node:test')) return;
    const id = file ?? local(process.argv[1] ?? '.');
    if (code && !failed) say({ id, outcome: 'broken', file: id, detail: crash ?? `exit code ${code}` });
    // A file that never uses node:test is one test, which passes by not failing.
    else if (!stream) say({ id, outcome: 'passed', file: id });
    if (ended || !stream || (code && !pending)) say({ end: '' });
  });
}

function finish(passed, { name, nesting, skip, todo, details, file: source }) {
  const { error, type } = details ?? {};
  const parent = type === 'suite' || stack.length > nesting + 1;
  const home = file ?? local(source ?? '.');
  let id = [home, ...stack.slice(0, nesting), name].join('::');
  stack.length = nesting;
  pending -= 1;
  // A parent's subtests stand in for it, unless it failed for a reason of its own.
  if (parent && (passed ? !skip : error?.failureType === 'subtestsFailed')) return;
  seen.set(id, (seen.get(id) ?? 0) + 1);
  if (seen.get(id) > 1) id += ` #${seen.get(id)}`;
  const marked = (mark) => mark !== undefined && mark !== false;
  let outcome = passed ? 'passed' : 'failed';
  if (marked(todo)) outcome = 'xfailed';
  else if (marked(skip) && passed) outcome = 'skipped';
  failed ||= outcome === 'failed';
  say({ id, outcome, file: home, detail: passed ? '' : brief(error?.cause ?? error) });
}

function hear(source, type, data) {
  if (!stream) {
    stream = source;
    // The runner's own process has files for tests. Its children report.
    const isFile = data.nesting === 0 && data.file && resolve(data.name ?? '') === data.file;
    if (fd === undefined && !isFile) begin();
  }
  if (source !== stream || fd === undefined) return;
  if (type === 'test:enqueue') pending += 1;
  else if (type === 'test:start') stack.splice(data.nesting, Infinity, data.name);
  else if (type === 'test:plan') data.nesting ? stack.push('') : (ended = true);
  else finish(type === 'test:pass', data);
}

if (folder && isMainThread) {
  if (child && process.argv[1]) begin();
  const events = new Set(['test:enqueue', 'test:start', 'test:plan', 'test:pass', 'test:fail']);
  const inherited = Object.getPrototypeOf(Readable.prototype);
  Readable.prototype.emit = function (type, data) {
    if (events.has(type) && this.constructor.name === 'TestsStream') hear(this, type, data);
    return inherited.emit.apply(this, arguments);
  };
}
