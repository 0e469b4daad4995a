"""The proof, as the handoff shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rolebound._core.handoff import Section
from rolebound._text import clip
from rolebound._work.changes import lineage, starting_point
from rolebound._work.context import Context
from rolebound._work.review import CHANGED_TESTS_TITLE, PROOF
from rolebound.policies._questions import permitted, recent
from rolebound.runners import TestResult
from rolebound.testproof.change_tests import ChangeTests
from rolebound.testproof.gate.members import Gate
from rolebound.testproof.proof import Proof
from rolebound.testproof.run import last_proof

CHANGED = "Changed; fails on the old code and passes on the new"
CHANGED_TESTS = "changed_tests"
"""The key, in the proof's `data`, of the declared tests that were proved."""
_MOST = 200


def report(context: Context) -> Iterator[Section]:
    """The handoff's sections on the proof and its limits. `policy` includes it in `reports`.

    Args:
        context: That of the handoff. No command is run.
    """
    run = context.run
    if found := last_proof(context):
        yield from sections(found)
    elif run.brief.checks:
        yield Section(PROOF, ("The checks have not been judged on this tree.",), "risk")
    else:
        yield Section(PROOF, ("The brief has no checks, so the work is unproven.",), "risk")
    declared = (taken.action.describe() for taken in recent(run, permitted(run, ChangeTests)))
    yield Section("Declared changes to tests", tuple(declared), "issue")
    from_upstream = (
        f"Upstream changed {path}, which decides whether the checks pass. The work was judged "
        "against upstream's version."
        for path in _gate_changes(context)
    )
    yield Section("Upstream's changes to the gate", tuple(from_upstream), "risk")


def _gate_changes(context: Context) -> Sequence[str]:
    brief = context.run.brief
    if not context.get(lineage).upstream:
        return ()
    first, moved = context.run.origin.snapshot.head_tree, context.get(starting_point).head_tree
    return Gate(context.workspace, first, brief.all_commands(), brief.gate_files).changed(moved)


def sections(found: Proof) -> Iterator[Section]:
    edits = found.edits
    lines = [
        *([headline(found)] if found.checks or found.held_out is not None else []),
        *_each("Tests before", [found.before] if found.before else []),
        *_each("Tests after", [found.after] if found.after else []),
        *_each("Went green", found.went_green),
        *_each("Added", edits.added),
        *_each("Renamed", [f"{old} to {new}" for old, new in edits.renamed]),
        *_each("Edited", edits.edited),
        *_each(CHANGED, found.changed),
        *_each("Gate file changed", found.gate_files),
    ]
    yield Section(PROOF, tuple(lines), data={CHANGED_TESTS: found.changed})
    yield _changed_tests(found)
    lines = [
        *_each("Removed or skipped", edits.removed),
        *_each("Added, but skipped or marked as failing", found.born_skipped),
        *_each("Lost assertions", [f"{id} ({was} to {left})" for id, was, left in edits.weakened]),
        *_each("Compares less exactly", edits.loosened),
        *_each("New suppression", found.suppressions),
        *found.warnings,
        *_each("Changed by permission, with no proof", found.waived),
        *_each("Known failure, still red", found.still_red),
        *_each("Flaky; passed only on a retry", found.flaky),
        *found.unobserved,
    ]
    yield Section("Limits of the proof", tuple(lines), "risk")


def changed_tests(found: Proof) -> dict[str, str]:
    """What to say of each old test or gate file that is not as it was, by its name."""
    proved = (TestResult(id, "passed").family for id in found.changed)
    labels = dict.fromkeys(proved, "Changed with the behaviour; fails on the old code")
    for name in found.edits.edited:
        labels.setdefault(name, "Edited")
    for path in found.diffs:
        labels.setdefault(path, "Gate file changed")
    return labels


def _changed_tests(found: Proof) -> Section:
    labels = changed_tests(found)
    names = list(labels)[:_MOST]
    lines = [f"{labels[name]}: {clip(name, 400)}" for name in names]
    lines += [f"{len(labels) - _MOST} more changed."] * (len(labels) > _MOST)
    diffs = tuple(found.diffs.get(name, "") for name in names)
    return Section(CHANGED_TESTS_TITLE, tuple(lines), "review", diffs=diffs)


def headline(found: Proof) -> str:
    if not found.ok:
        return f"The work on tree {found.tree[:12]} did not meet the checks."
    which = "checks and the held-out checks" if found.held_out and found.checks else "checks"
    but = ", but for known failures" if found.still_red else ""
    return f"The {which} passed on tree {found.tree[:12]}{but}."


def _each(title: str, names: Sequence[str]) -> list[str]:
    lines = [f"{title}: {clip(name, 400)}" for name in names[:_MOST]]
    return lines + [f"{title}: {len(names) - _MOST} more"] * (len(names) > _MOST)
