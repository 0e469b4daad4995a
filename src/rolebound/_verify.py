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
from rolebound._work.view import RunView
from rolebound.errors import BriefError
from rolebound.policies._define import define
from rolebound.ports import Executor, Snapshot
from rolebound.stores import MemoryStore
from rolebound.testproof.report import CHANGED, CHANGED_TESTS
from rolebound.workspaces import GitWorkspace

MAX_HANDOFF_SIZE = 64 << 20

_TRANSLATION = (
    "Outside a live run, declare tests with changed_tests (--changed-test TEST), give leave with "
    "may_change_tests (--set may_change_tests=TEST), and widen the scope itself."
)


@frozen
class Verdict:
    """True when it is `ok`. `text` is the proof in Markdown, or every reason for the refusal."""

    ok: bool
    text: str
    unmet: tuple[Unmet, ...] = ()
    proof: tests.Proof | None = None
    """None if the commits were refused before the checks ran."""

    def __bool__(self) -> bool:
        return self.ok


@frozen
class Claims:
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

    claims: Claims | None = None


@frozen(kw_only=True)
class _Findings(Handoff):
    proof: tests.Proof | None = None

    def observe(self, context: Context) -> _Findings:
        return evolve(self, proof=tests.last_proof(context))


@guard(changes, name="changes_something")
def changes_something(run: RunView, _: Accept, changed: Changes) -> Iterator[Unmet]:
    if not changed.paths:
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
    reports=[tests.report],
    handoff=_Findings,
)


def verify(
    repo: str | os.PathLike[str] = ".",
    *,
    base: str,
    head: str = "HEAD",
    changed_tests: Sequence[str] = (),
    handoff: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **brief: Any,
) -> Verdict:
    """Judge the commits that `head` has and `base` lacks, as `finish` would judge a worker's.

    Other keywords are a brief's fields, of which `checks` is required. `changed_tests` declares
    what a worker would with `change_tests`. `handoff` is a `handoff.json`, or its folder, to hold
    against the repository. No file or ref of the repository is changed.
    """
    if brief.get("in_place") or brief.get("test_changes") == "ask":
        raise BriefError("verify judges commits by itself, so it cannot run in place or ask.")
    claims = _read_claims(Path(handoff)) if handoff is not None else None
    names = [changed_tests] if isinstance(changed_tests, str) else [*changed_tests]
    names += claims.changed_tests if claims else ()
    with Run.start(
        _VERIFIER,
        {"id": "verify", "goal": f"{base}..{head}", **brief},
        workspace=GitWorkspace.between(repo, base, head),
        store=MemoryStore(),
        executor=executor,
    ) as run:
        if on_progress:
            run.subscribe(lambda news: on_progress(news) if isinstance(news, Progress) else None)
        unmet = run.call(tests.ChangeTests(tuple(names), "Declared.")).unmet if names else ()
        unmet = unmet or run.call(Accept(claims)).unmet
    found = cast("_Findings", run.handoff)
    if not unmet:
        return Verdict(True, markdown_sections(found.sections).strip(), (), found.proof)
    names_a_tool = any(re.search("change_tests|extend_scope", u.next_step) for u in unmet)
    closing = _TRANSLATION if names_a_tool else ""
    if closing and claims and claims.unnamed_tests:
        closing += f" The handoff leaves {claims.unnamed_tests} of its changed tests unnamed."
    text = refusal(f"{base}..{head}", unmet, closing).text
    return Verdict(False, text, unmet, found.proof)


def _read_claims(path: Path) -> Claims:
    file = path / "handoff.json" if path.is_dir() else path
    try:
        data = json.loads(read_limited(file, MAX_HANDOFF_SIZE, allow_pipe=file == path))
        claims = {
            "status": data["status"],
            "commit": data.get("commit") or data.get("head") or "unknown",
            "files": data["files_changed" if "files_changed" in data else "filesChanged"],
            **_declared(data.get("rolebound", data).get("sections", ())),
        }
        return structure(claims, Claims)
    except KeyError as error:
        raise BriefError(f"The handoff {file} has no {error}.") from error
    except OSError as error:
        raise BriefError(f"The handoff {file} cannot be read: {error.strerror}.") from error
    except (MalformedError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise BriefError(f"The handoff {file} cannot be read: {error}") from error


def _declared(sections: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A declaration takes no one's leave, and is proved afresh. Leave is never read from here."""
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
