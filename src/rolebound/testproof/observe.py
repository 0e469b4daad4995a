"""Reading from the workspace what the rules need, besides the checks' results."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping

from attrs import evolve

from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound.ports import SupportsWithheld, Workspace, supports
from rolebound.runners._results import Names
from rolebound.runners.languages import Module
from rolebound.testproof.change_tests import declared, permitted_changes
from rolebound.testproof.check_runner import linked
from rolebound.testproof.checks import Purpose, Suite
from rolebound.testproof.evidence import Diff, Evidence, GateChanges
from rolebound.testproof.gate.file_names import CODE, is_test_file
from rolebound.testproof.gate.members import Gate
from rolebound.testproof.gate.mixed_files import is_tidied
from rolebound.testproof.gate.references import read_small
from rolebound.testproof.gate.scripts import TOOLING, Scripts
from rolebound.testproof.sources import suppressions
from rolebound.testproof.sources.bodies import Sources, is_source, read_module
from rolebound.testproof.sources.revision import Revision, successors, vanished
from rolebound.testproof.sources.unaffected import are_steady, unaffected

MAX_SOURCE = 4 << 20
"""A larger file is not read for its tests, suppressions or conflict markers."""
_SEARCHED = 2000
"""How many source files are searched for the names of withheld variables."""


def find_gate(context: Context, baseline: Suite | None, work: Suite) -> Gate:
    brief, trees, before = context.run.brief, context.get(judged_trees), baseline or work
    # Source that has begun to meddle with the runner is part of the gate, whatever its name.
    hooks = {
        hook
        for was, check in zip(before.checks, work.checks, strict=True)
        for hook in check.hooks
        if was.tests and hook not in was.hooks
    }
    if any(check.findings for check in before.checks):  # Linters pass by what git ignores.
        changed = (change.path for change in context.workspace.diff(trees.before, trees.after))
        hooks.update(path for path in changed if posixpath.basename(path) == ".gitignore")
    commands, tests = brief.all_commands(), before.tests.values()
    return Gate(
        context.workspace, trees.before, commands, brief.gate_files, tests, hooks, work=trees.after
    )


def observe(context: Context, gate: Gate, baseline: Suite | None, work: Suite) -> Evidence:
    run, diff = context.run, _diff(context)
    changes = _gate_changes(context, gate, diff, baseline or work, work)
    then, now = run.origin.linked, context.get(linked)
    evidence = Evidence(
        brief=run.brief,
        declared=Names(declared(run)),
        permitted=Names(permitted_changes(run)),
        baseline=baseline,
        work=work,
        diff=diff,
        gate=changes,
        withheld=_withheld(context, work),
        linked_changes=tuple(sorted(p for p in {*then, *now} if then.get(p) != now.get(p))),
    )
    return evolve(evidence, revision=_revision(context, gate, evidence))


def with_run(
    context: Context, gate: Gate, evidence: Evidence, purpose: Purpose, suite: Suite
) -> Evidence:
    """The evidence with one more run, and with any source that its results call for."""
    more = evolve(evidence, runs={**evidence.runs, purpose: suite})
    if _is_steady(evidence) and not _is_steady(more):
        return evolve(more, revision=_revision(context, gate, more))
    return more


def read_sources(workspace: Workspace, tree: str, paths: Iterable[str]) -> Mapping[str, bytes]:
    return read_small(workspace, tree, list(paths), MAX_SOURCE)


def _diff(context: Context) -> Diff:
    workspace, trees = context.workspace, context.get(judged_trees)
    paths = sorted(change.path for change in workspace.diff(trees.before, trees.after))
    old, new = (read_sources(workspace, tree, paths) for tree in (trees.before, trees.after))
    moved = Diff(old=old, new=new).moved
    added = (
        suppression
        for path in filter(CODE.search, sorted(new))
        for suppression in suppressions.added(path, old.get(moved.get(path, path), b""), new[path])
    )
    return Diff(paths=frozenset(paths), old=old, new=new, suppressions=tuple(added))


def _gate_changes(
    context: Context, gate: Gate, diff: Diff, before: Suite, work: Suite
) -> GateChanges:
    changed = gate.changed(context.get(judged_trees).after)
    permitted = _permitted_files(context, changed, work)
    harmless = {*_namesakes(gate, changed, work), *_tidied(diff, changed, before, work)}
    put_back = tuple(path for path in changed if path not in permitted and path not in harmless)
    test_files = {test.file for test in (*before.tests.values(), *work.tests.values())}
    old_test_files = frozenset(filter(gate.was, {*test_files, *put_back} - {""}))
    new_files = sorted(diff.new.keys() - diff.old.keys())
    return GateChanges(
        changed=changed,
        permitted=permitted,
        put_back=put_back,
        test_parts=frozenset(filter(gate.is_test_part, changed)),
        samples=frozenset(filter(gate.is_sample, changed)),
        edited_in_place=old_test_files.intersection(put_back),
        old_test_files=frozenset(filter(gate.is_test_part, old_test_files)),
        mixed_files=frozenset(filter(gate.is_mixed, old_test_files)),
        new_mixed_files=frozenset(filter(gate.is_mixed, test_files.intersection(new_files))),
        is_first_suite=not before.tests and _is_first_suite(context, gate, put_back),
        own_scripts=tuple(p for p in new_files if TOOLING.search(p) and gate.is_awaited(p)),
    )


def _permitted_files(context: Context, changed: Iterable[str], work: Suite) -> tuple[str, ...]:
    names = permitted_changes(context.run)
    if not work.tests:  # With no results per test, permission for a test is for its file.
        names = [name.partition("::")[0] for name in names]
    return tuple(filter(Names(names).has_path, changed))


def _namesakes(gate: Gate, changed: Iterable[str], work: Suite) -> list[str]:
    """New files that only look like tests, such as shop/test_mode.py. The code may need them."""
    holders = {test.file for test in work.tests.values()}
    if not holders or "" in holders:
        return []
    return [path for path in changed if gate.is_namesake(path) and path not in holders]


def _tidied(diff: Diff, changed: Iterable[str], before: Suite, work: Suite) -> list[str]:
    """Files of tests that were only laid out anew, and so need not be put back."""
    # An import that looks unused may be a fixture's, so it can go only for a linter that had
    # kept the runner from starting.
    pairs = zip(before.checks, work.checks, strict=True)
    imports = any(not was.reported and now.reported for was, now in pairs)
    holders = {test.file for test in work.tests.values()} & diff.old.keys() & diff.new.keys()
    return [
        path
        for path in changed
        if path in holders and is_tidied(path, diff.old[path], diff.new[path], imports=imports)
    ]


def _is_first_suite(context: Context, gate: Gate, put_back: Collection[str]) -> bool:
    rewritten = any(gate.was(path) and gate.is_whole(path) for path in put_back)
    if rewritten or not any(map(is_test_file, put_back)):
        return False
    old = context.workspace.files(context.get(judged_trees).before)
    return not any(CODE.search(path) and is_test_file(path) for path in old)


def _is_steady(evidence: Evidence) -> bool:
    later = (evidence.work, evidence.written)
    return bool(evidence.baseline and are_steady(evidence.baseline, later, evidence.diff.paths))


def _revision(context: Context, gate: Gate, evidence: Evidence) -> Revision:
    diff, holders = evidence.diff, {test.file for test in evidence.work.tests.values()}
    if not evidence.gate.changed and diff.paths.isdisjoint(holders):
        return Revision()
    workspace, trees = context.workspace, context.get(judged_trees)

    def test_sources(tree: str) -> Mapping[str, bytes]:
        sources = filter(is_source, workspace.files(tree))
        return read_sources(workspace, tree, (p for p in sources if p in holders or p in gate))

    def product(files: Mapping[str, bytes]) -> list[Module]:
        modules = (read_module(p, data) for p, data in files.items() if not gate.is_whole(p))
        return [module for module in modules if module]

    then, now = test_sources(trees.before), test_sources(trees.after)
    texts = {**then, **now}
    texts |= {path: then.get(path, b"") + texts[path] for path in diff.paths & texts.keys()}
    spare = unaffected(texts, holders, diff.paths) if _is_steady(evidence) else set()
    old = Sources({path: data for path, data in then.items() if path not in spare})
    new = Sources({path: data for path, data in now.items() if path not in spare}, like=old)
    code = product(diff.old), product(diff.new)
    return Revision(old, new, successors(*code), vanished(*code))


def _withheld(context: Context, work: Suite) -> tuple[str, ...]:
    """They matter only if something was skipped or failed, and the project knows their names."""
    executor, workspace = context.executor, context.workspace
    names = executor.withheld() if supports(executor, SupportsWithheld) else ()
    troubled = [test for test in work.tests.values() if not test.passed]
    is_all_seen = work.green and all(check.reported or check.linted for check in work.checks)
    if not names or (is_all_seen and not troubled):
        return ()
    tree, homes = context.get(judged_trees).after, {test.file for test in troubled}
    code = filter(CODE.search, workspace.files(tree))
    nearest = sorted(code, key=lambda path: (path not in homes, not is_test_file(path)))
    sources = read_sources(workspace, tree, nearest[:_SEARCHED]).values()
    texts = [
        Scripts(workspace, tree, context.run.brief.commands()).text,
        *(test.detail for test in troubled),
        *(data.decode(errors="replace") for data in sources),
    ]
    # As a variable is named in code: in quotes, or after `$`, `${` or `env.`.
    mention = re.compile(rf"(?:[\"'$]|\$\{{|env\.)({'|'.join(map(re.escape, names))})\b")
    return tuple(sorted({name for text in texts for name in mention.findall(text)}))
