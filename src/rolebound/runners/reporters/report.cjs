// What the reporters for JavaScript's runners share. These files are copied to wherever the checks
// run, and every Node.js process there loads them, so they do nothing until their tool starts.
'use strict';
// Tests replace these functions with fakes, so they are taken now.
const { existsSync, openSync, readFileSync, realpathSync, writeSync } = require('fs');
const Module = require('module');
const { join, relative, resolve } = require('path');
const { isMainThread } = require('worker_threads');

const { stringify } = JSON;
const { ROLEBOUND_REPORTS: folder, ROLEBOUND_ROOT: root, ROLEBOUND_ONLY: only } = process.env;
const UNHEARD = /\/(tape|tap|ava|uvu|jasmine|qunit)$|\/node_modules\/(tape|tap|ava|uvu|jasmine|qunit)\//;
const unheard = UNHEARD.test(process.argv[1] ?? '');
const asked = Boolean(folder && root) && isMainThread && !unheard;
const top = asked ? realpathSync(root) : '';
let current;

/** A runner that the suite itself starts is not ours. */
function hideFromChildren() {
  delete process.env.ROLEBOUND_REPORTS;
}

/** A path as it is written in ids. */
const local = (path) => relative(top, resolve(path));

/** What an error says, without its stack. */
function brief(error) {
  const { name, message, stack } = error ?? {};
  const hasMessage = typeof stack === 'string' && stack.includes(message ?? '');
  const text = hasMessage ? stack : [name, message].filter(Boolean).join(': ') || String(error);
  const plain = text.replace(/\x1b\[[\d;]*m/g, '');
  return plain.replace(/^\s+at .*(:\d+|\)|<anonymous>)( \{)?$/gm, '').trim().slice(0, 1500);
}

/** A function that gives each id back, with a number if it has been given that id before. */
function numbering() {
  const seen = new Map();
  return (id) => {
    const count = (seen.get(id) ?? 0) + 1;
    seen.set(id, count);
    return count > 1 ? `${id} #${count}` : id;
  };
}

/** Whether a file of tests need be run. All do, unless each test asked for names its file. */
function isWanted(path) {
  const places = only ? JSON.parse(readFileSync(only)).map((name) => name.split('::')[0]) : [];
  if (!places.length || !places.every((place) => existsSync(join(top, place)))) return true;
  return places.some((place) => `${local(path)}/`.startsWith(`${place}/`));
}

/** The items whose files are wanted. If none is, the names may be in another spelling. */
function narrowed(items, pathOf) {
  const wanted = items.filter((item) => isWanted(pathOf(item)));
  return wanted.length ? wanted : items;
}

/** One run of a tool, written as `_native.py` reads it. Until `end`, it counts as cut short. */
class Report {
  constructor(tool) {
    this.fd = openSync(join(folder, `${tool}-${process.pid}-${process.hrtime.bigint()}.jsonl`), 'wx');
    current = this;
    this.say({ start: true });
  }

  say(line) {
    writeSync(this.fd, stringify(line) + '\n');
  }

  broken(file, error) {
    this.say({ id: file, outcome: 'broken', file, detail: brief(error) });
  }

  end(problem = '') {
    this.say({ end: problem });
    current = undefined;
  }
}

/** Whether a runner that starts now is the check's own, and not one that a test has called. */
const isOurs = () => asked && !current;

/** Call `change` with each CommonJS module whose path matches, once it has loaded. */
function whenLoaded(pattern, change) {
  if (!asked) return;
  const { load } = Module.prototype;
  Module.prototype.load = function (path) {
    const result = load.apply(this, arguments);
    if (pattern.test(path)) change(this);
    return result;
  };
}

/** Replace a method with `wrapper`, which is given the original, bound, before the arguments. */
function around(prototype, name, wrapper) {
  const original = prototype[name];
  prototype[name] = function (...args) {
    return wrapper.call(this, original.bind(this), ...args);
  };
}

if (unheard) hideFromChildren();

module.exports = {
  Report,
  around,
  brief,
  hideFromChildren,
  isOurs,
  isWanted,
  local,
  narrowed,
  numbering,
  whenLoaded,
};
