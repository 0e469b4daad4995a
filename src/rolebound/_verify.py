"""`verify`: the verdict of a live run, on commits that are already made."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from attrs import evolve, frozen

from rolebound import testproof as tests
from rolebound._codec import MalformedError, structure
from rolebound._core.actions import Action
from rolebound._core.guards import Unmet, guard
from rolebound._core.handoff import markdown_sections
from rolebound._core.moves import Move
from rolebound._core.names import stored_as
from rolebound._core.observers import Progress
from rolebound._core.replies import refusal
from rolebound._disk import read_limited
from rolebound._engine.run import Run
from rolebound._text import listing
from rolebound._work.changes import Changes, changes, snapshot
from rolebound._work.context import Context
from rolebound._work.handoff import Handoff
from rolebound._work.review import deserves_a_look
from rolebound._work.view import RunView
from rolebound.errors import BriefError
from rolebound.policies._define import define
from rolebound.ports import Executor, Snapshot
from rolebound.stores import MemoryStore
from rolebound.testproof.guards import for_an_onlooker
from rolebound.testproof.report import CHANGED, CHANGED_TESTS, report
from rolebound.workspaces import GitWorkspace

MAX_HANDOFF_SIZE = 64 << 20

# For each thing that a reason may advise, how it is done outside a live run.
_INSTEAD = {
    "declare them": "declare tests with --declare-changed-tests, or each with --changed-test TEST",
    "permission": "give permission with may_change_tests (--set may_change_tests=TEST)",
    "extend_scope": "widen the scope itself",
}


@frozen
class Verdict:
    """The result of `verify`. It is true when it is `ok`.

    Attributes:
        ok: Whether every guard was met.
        text: The proof in Markdown, or every reason for the refusal.
        unmet: Those reasons.
        proof: What the checks showed. None if the commits were refused before they ran.
    """

    ok: bool
    text: str
    unmet: tuple[Unmet, ...] = ()
    proof: tests.Proof | None = None

    def __bool__(self) -> bool:
        return self.ok


@frozen
class ReportedWork:
    """What a `handoff.json` says that the repository can confirm."""

    status: str
    commit: str
    files: tuple[str, ...]
    changed_tests: tuple[str, ...] = ()
    unnamed_tests: int = 0
    """How many more changed tests it counts, but does not name."""


@stored_as("accept")
@frozen
class Accept(Action):
    """Accept the commits."""

    claims: ReportedWork | None = None


@frozen(kw_only=True)
class _Findings(Handoff):
    proof: tests.Proof | None = None

    def observe(self, context: Context) -> _Findings:
        return evolve(self, proof=tests.last_proof(context))


@guard(changes, name="changes_something")
def changes_something(run: RunView, _: Accept, changed: Changes) -> Iterator[Unmet]:
    if not changed.paths and not run.brief.allow_no_change:
        yield Unmet("There is no change between the two commits.", "Check base and head.")


@guard(changes, snapshot, name="handoff_is_true")
def handoff_is_true(
    run: RunView, action: Accept, changed: Changes, now: Snapshot
) -> Iterator[Unmet]:
    claims, next_step = action.claims, "Do not rely on this handoff."
    if claims is None:
        return
    if claims.status != "complete":
        yield Unmet(f"The handoff itself says {claims.status}, not complete.", "Read its summary.")
    if len(claims.commit) < 7 or not (now.head or "").startswith(claims.commit.lower()):
        yield Unmet(f"The handoff names commit {claims.commit}, not {now.head}.", next_step)
    if untold := sorted({*changed.paths} - {*claims.files}):
        message = f"The handoff leaves out changed files: {listing(untold)}."
        yield Unmet(message, next_step, {"paths": untold})
    if untrue := sorted({*claims.files} - {*changed.paths}):
        message = f"The handoff lists files that did not change: {listing(untrue)}."
        yield Unmet(message, next_step, {"paths": untrue})


_VERIFIER = define(
    "verifier",
    states=["judging"],
    moves=[
        *tests.moves("judging"),
        Move(
            "judging",
            Accept,
            "complete",
            guards=[changes_something, handoff_is_true, *tests.GUARDS],
        ),
    ],
    brief=tests.CheckedBrief,
    defaults={"test_changes": "report"},
    reports=[report],
    handoff=_Findings,
)


def verify(
    repo: str | os.PathLike[str] = ".",
    *,
    base: str,
    head: str = "HEAD",
    changed_tests: Sequence[str] = (),
    declare_changed_tests: bool = False,
    handoff: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **brief: Any,
) -> Verdict:
    """Judge the commits that `head` has and `base` lacks, as `finish` would judge a worker's.

    No file or ref of the repository is changed.

    Uncommitted files play no part, and the clone needs the history back to where `head` left
    `base`. The rules of a particular role, such as naming the feature in a commit, are not applied.
    `in_place` and `test_changes="ask"` are errors.

    A `handoff` must say "complete", name `head` and list exactly the files that changed. Its word
    on the checks counts for nothing, and no command in it is run. The tests that it lists as
    changed, in `data.changed_tests` of its Proof section, are taken as declared and proved afresh.
    One that version 0.1.0 wrote names only the first 200, so give the rest in `changed_tests`.
    Permission is never taken from a handoff: pass `may_change_tests`, like `checks`, from a place
    that the commits cannot edit.

    The verdict has `ok`, `text`, `unmet` and `proof`, which is None if the checks were not reached.

    Args:
        repo: A folder of the git repository.
        base: What the commits are to be merged into.
        head: The last of the commits.
        changed_tests: Declares what a worker would with `change_tests`.
        declare_changed_tests: Declares every edited test that fails as first written. Each
            must still be proved, and nothing is permitted. `test_changes="forbid"` overrules it.
        handoff: A `handoff.json`, or its folder, to compare with the commits.
        executor: What runs the checks. The default is this machine.
        on_progress: Called with news of each running check.
        **brief: A brief's fields, of which `checks` is required.

    Returns:
        The verdict. A refusal is a verdict too, and not an error.

    Raises:
        BriefError: The fields do not make a brief, or the handoff cannot be read.
        WorkspaceError: There is no such repository or commit.
    """
    if brief.get("in_place") or brief.get("test_changes") == "ask":
        raise BriefError("verify judges commits by itself, so it cannot run in place or ask.")
    reported = _read_handoff(Path(handoff)) if handoff is not None else None
    declared = [changed_tests] if isinstance(changed_tests, str) else [*changed_tests]
    declared += reported.changed_tests if reported else ()
    if declare_changed_tests and brief.get("test_changes") != "forbid":
        brief["test_changes"] = "prove"
    with Run.start(
        _VERIFIER,
        {"id": "verify", "goal": f"{base}..{head}", **brief},
        workspace=GitWorkspace.between(repo, base, head),
        store=MemoryStore(),
        executor=executor,
    ) as run:
        if on_progress:
            run.subscribe(lambda news: on_progress(news) if isinstance(news, Progress) else None)
        reasons = _submit(run, declared, reported)
    unmet = tuple(evolve(each, next_step=for_an_onlooker(each.next_step)) for each in reasons)
    found = cast("_Findings", run.handoff)
    if unmet:
        text = refusal(f"{base}..{head}", unmet, closing_advice(unmet, reported)).text
        return Verdict(False, text, unmet, found.proof)
    record = [section for section in found.sections if section.kind == "record"]
    text = markdown_sections([*deserves_a_look(found), *record]).strip()
    return Verdict(True, text, (), found.proof)


def _submit(run: Run, declared: Sequence[str], reported: ReportedWork | None) -> tuple[Unmet, ...]:
    """Do as a worker would: declare the changed tests, then ask to complete."""
    if declared and (unmet := run.call(tests.ChangeTests(tuple(declared), "Declared.")).unmet):
        return unmet
    return run.call(Accept(reported)).unmet


def closing_advice(unmet: Sequence[Unmet], reported: ReportedWork | None = None) -> str:
    """What to do instead, if a reason advises what only a live run can do."""
    advised = " ".join(reason.next_step for reason in unmet)
    ways = [way for word, way in _INSTEAD.items() if word in advised]
    advice = f"Outside a live run, whoever runs verify can {'; or '.join(ways)}." if ways else ""
    if "declare them" in advised and reported and reported.unnamed_tests:
        advice += f" The handoff leaves {reported.unnamed_tests} of its changed tests unnamed."
    return advice


def _read_handoff(path: Path) -> ReportedWork:
    file = path / "handoff.json" if path.is_dir() else path
    try:
        data = json.loads(read_limited(file, MAX_HANDOFF_SIZE, allow_pipe=file == path))
        claims = {
            "status": data["status"],
            "commit": data.get("commit") or data.get("head") or "unknown",
            "files": data["files_changed" if "files_changed" in data else "filesChanged"],
            **_declared(data.get("rolebound", data).get("sections", ())),
        }
        return structure(claims, ReportedWork)
    except KeyError as error:
        raise BriefError(f"The handoff {file} has no {error}.") from error
    except OSError as error:
        raise BriefError(f"The handoff {file} cannot be read: {error.strerror}.") from error
    except (MalformedError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise BriefError(f"The handoff {file} cannot be read: {error}") from error


def _declared(sections: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The changed tests that a handoff declares. Each is proved afresh, and permits nothing."""
    for section in sections:
        if CHANGED_TESTS in section.get("data", {}):
            return {"changed_tests": section["data"][CHANGED_TESTS]}
    return _declared_in_prose([line for section in sections for line in section["lines"]])


def _declared_in_prose(lines: Sequence[str]) -> dict[str, Any]:
    """Version 0.1.0 wrote only lines, which cut a long name and count the tests past 200."""
    prefix = f"{CHANGED}: "
    names = [line.removeprefix(prefix) for line in lines if line.startswith(prefix)]
    more = re.fullmatch(r"(\d+) more", names[-1]) if names else None
    named = names[:-1] if more else names
    return {
        "changed_tests": [name.replace(" […] ", "*") for name in named],
        "unnamed_tests": int(more[1]) if more else 0,
    }
