"""A verdict in GitHub Actions: annotations on the diff, and the job's summary."""

from __future__ import annotations

import os
import posixpath
import re
import secrets
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rolebound._core.handoff import Section
from rolebound._secrets import redact
from rolebound._text import clip
from rolebound._verify import Verdict, closing_advice
from rolebound._work.review import Page
from rolebound.cli._short_page import short_page
from rolebound.cli._terminal import write
from rolebound.testproof.proof import Place, Proof
from rolebound.testproof.report import changed_tests, sections

_MOST_OF_A_LEVEL = 10
"""GitHub shows no more of one step's errors, or of its warnings."""
_LONGEST_MESSAGE = 4000
_AT_A_LINE = re.compile(r"(?m)^(?P<path>[^\n:]+):(?P<line>\d+): (?P<text>.*)")
"""How findings and suppressions are written."""
_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class Annotation(NamedTuple):
    title: str
    message: str
    place: Place | None = None


def is_in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def as_plain_log(text: str) -> str:
    """The text, between marks that keep the runner from taking any of it for a command."""
    token = secrets.token_hex(16)
    return f"::stop-commands::{token}\n{text}\n::{token}::"


def workflow_commands(verdict: Verdict, folder: str) -> str:
    """The annotations, one to a line. `folder` is the workspace's path in the repository."""
    warnings = _warnings(verdict.proof) if verdict.proof else ()
    return "\n".join(
        _command(level, annotation, folder)
        for level, found in (("error", _errors(verdict)), ("warning", warnings))
        for annotation in islice(found, _MOST_OF_A_LEVEL)
    )


def _command(level: str, annotation: Annotation, folder: str) -> str:
    properties = {"title": annotation.title}
    if place := annotation.place:
        properties["file"] = posixpath.normpath(posixpath.join(folder, place.path))
        if place.line:
            properties["line"] = str(place.line)
    listed = ",".join(f"{key}={text.translate(_IN_A_PROPERTY)}" for key, text in properties.items())
    message = clip(redact(annotation.message), _LONGEST_MESSAGE)
    return f"::{level} {listed}::{message.translate(_IN_A_MESSAGE)}"


def _errors(verdict: Verdict) -> Iterator[Annotation]:
    """Each reason at its first place, and only then at its others, so that none is crowded out."""
    known = verdict.proof.places if verdict.proof else {}
    others = []
    for reason in verdict.unmet:
        places = [known[name] for name in reason.facts.get("tests", ()) if name in known]
        places += map(Place, reason.facts.get("paths", ()))
        places += _findings(verdict.proof, reason.message)
        first, *rest = dict.fromkeys(places) or [None]
        yield Annotation(f"rolebound: {reason.code}", reason.message, first)
        others += [Annotation(f"rolebound: {reason.code}", reason.message, at) for at in rest]
    yield from others


def _findings(proof: Proof | None, message: str) -> Iterator[Place]:
    """The places of the linter's findings that a message quotes."""
    for fault in proof.faults if proof else ():
        if fault.kind in ("new_findings", "old_findings"):
            quoted = (found for found in _AT_A_LINE.finditer(fault.detail) if found[0] in message)
            yield from map(_place, quoted)


def _warnings(proof: Proof) -> Iterator[Annotation]:
    for name, label in changed_tests(proof).items():
        message = f"{name}\n{proof.diffs.get(name, '')}".rstrip()
        yield Annotation(label, message, proof.places.get(name))
    for name in proof.edits.removed:
        yield Annotation("Removed or skipped", name, proof.places.get(name))
    for found in filter(None, map(_AT_A_LINE.match, proof.suppressions)):
        yield Annotation("New suppression", found["text"], _place(found))
    for sentence in proof.warnings:
        yield Annotation("Deserves a look", sentence)


def _place(found: re.Match[str]) -> Place:
    return Place(found["path"], int(found["line"]))


class JobSummary:
    """The file that GitHub shows on the job's page. Make this before the checks run.

    Some test runners write there too, and would show failures on the old code as the job's own.
    So whatever is added in between is dropped.
    """

    def __init__(self) -> None:
        self._path = os.environ.get("GITHUB_STEP_SUMMARY", "")
        self._size = os.path.getsize(self._path) if os.path.isfile(self._path) else 0

    def add(self, verdict: Verdict) -> None:
        """The verdict stands even if this fails."""
        if not self._path:
            return
        try:
            with Path(self._path).open("ab") as file:
                file.truncate(self._size)
                file.write(f"\n{redact(short_page(_page(verdict)))}".encode(errors="replace"))
        except OSError as error:
            write(sys.stderr, f"rolebound: The job summary cannot be written: {error.strerror}.")


def _page(verdict: Verdict) -> Page:
    proved = list(sections(verdict.proof)) if verdict.proof else []
    refusals = [
        Section(f"Refused: {reason.code}", (reason.message, reason.next_step), "risk")
        for reason in verdict.unmet
    ]
    outcome = "Accepted. Every guard was met." if verdict.ok else "Refused."
    lines = tuple(filter(None, [outcome, closing_advice(verdict.unmet)]))
    return Page(
        opening=[Section("The verdict of rolebound verify", lines)],
        to_look_at=[*refusals, *(section for section in proved if section.kind != "record")],
        size=[],
        details=[section for section in proved if section.kind == "record"],
    )
