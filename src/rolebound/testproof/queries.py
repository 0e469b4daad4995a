"""What a role's own facts, effects and handoff may ask about the tests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rolebound import runners
from rolebound._core.guards import fact
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.runners._results import Names
from rolebound.testproof.change_tests import declared, permitted_changes
from rolebound.testproof.checks import Candidate
from rolebound.testproof.gate.file_names import is_test_file
from rolebound.testproof.gate.members import Gate
from rolebound.testproof.observe import read_sources
from rolebound.testproof.results import Results, TestResult, inner_test, public_results
from rolebound.testproof.run import last_proof
from rolebound.testproof.run_checks import check_runner, narrowed
from rolebound.testproof.sources.bodies import Body, Sources, is_source
from rolebound.testproof.sources.revision import Revision


@fact(slow=True, name="test_results")
def results(context: Context) -> Results:
    """The results of the brief's checks on the work. They run, unless they have on this tree."""
    work = Candidate(context.get(judged_trees).after)
    return public_results(check_runner(context).run(work, "work"))


def last_results(context: Context) -> Results | None:
    """The results on the work as it is now. It runs nothing, so a handoff may call it.

    Args:
        context: That of a fact, an effect or a handoff.

    Returns:
        None unless every check has run whole on this tree.
    """
    suite = check_runner(context).last_seen(Candidate(context.get(judged_trees).after))
    return None if suite is None else public_results(suite)


def run_tests(
    context: Context, names: Sequence[str], *, code: str, tests: str, files: Sequence[str] = ()
) -> Results:
    """Run tests as they are written in one tree on the code of another, such as the start's.

    Args:
        context: That of a slow fact or an effect.
        names: The tests, as for `Results.named`.
        code: The tree to take the code from.
        tests: The tree to take the gate from: the tests, their data and the runner's settings.
        files: Files that are known to hold these tests, whatever they are called.

    Returns:
        The results of those tests alone, unless one of the names is a check's command.
    """
    brief = context.run.brief
    commands = brief.commands()
    holders = [runners.TestResult(path, "passed", path) for path in files]
    gate = Gate(context.workspace, tests, commands, brief.gate_files, holders)
    candidate = gate.mix(code=code, gate=tests, paths=gate.changed(code))
    names_a_check = any(name.strip() in map(str.strip, commands) for name in names)
    return public_results(
        narrowed(check_runner(context), candidate, () if names_a_check else names)
    )


def went_green(context: Context) -> tuple[str, ...]:
    """The tests that the work made pass or added. It runs nothing, so a handoff may call it.

    Args:
        context: That of a fact, an effect or a handoff.

    Returns:
        Their ids. There are none until the work as it is now has met the proof.
    """
    proof = last_proof(context)
    if proof is None or not proof.ok:
        return ()
    return tuple(dict.fromkeys([*proof.went_green, *proof.edits.added]))


def may_change(run: RunView, path: str) -> bool:
    """Whether the brief's `may_change_tests`, or an accepted `change_tests`, names a whole file.

    Args:
        run: A run whose brief is a `CheckedBrief`.
        path: Relative to the workspace's root.
    """
    return Names([*declared(run), *permitted_changes(run)]).has_path(path)


def cannot_fail(context: Context, tests: Iterable[TestResult]) -> frozenset[TestResult]:
    """Find the tests that assert nothing and run nothing, and so would pass on any code.

    Args:
        context: That of a fact or an effect.
        tests: Tests of the work.

    Returns:
        Those whose source shows it. One whose source cannot be found is not among them.
    """
    sources = _sources(context, context.get(judged_trees).after)
    return frozenset(test for test in tests if _is_empty(sources.body(inner_test(test))))


def lost_assertions(
    context: Context, tests: Iterable[TestResult], *, since: str
) -> frozenset[TestResult]:
    """Find the tests that had an assertion that could fail, and have none now.

    Args:
        context: That of a fact or an effect.
        tests: Tests of the work.
        since: The tree that holds their earlier form.

    Returns:
        Those whose source shows it. One that cannot be found in both trees is not among them.
    """
    now = context.get(judged_trees).after
    revision = Revision(_sources(context, since), _sources(context, now))

    def has_lost_them(test: runners.TestResult) -> bool:
        before, after = revision.assertions(test, test)
        return before > 0 and after == 0

    return frozenset(test for test in tests if has_lost_them(inner_test(test)))


def _sources(context: Context, tree: str) -> Sources:
    """The tests in a tree, and their helpers."""
    paths = filter(is_test_file, context.workspace.files(tree))
    return Sources(read_sources(context.workspace, tree, filter(is_source, paths)))


def _is_empty(body: Body | None) -> bool:
    return body is not None and not (body.assertions or body.subjects or "import" in body.tokens)
