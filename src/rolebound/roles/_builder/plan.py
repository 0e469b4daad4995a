"""What PLAN.md and R-LOOP.md say, read from their text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from attrs import frozen

from rolebound import BriefError
from rolebound.roles._builder.markdown import CODE_SPAN, Section, sections
from rolebound.roles._builder.outline import outline
from rolebound.text import clip, one_line

VAULT_FILES = ("GOAL.md", "PLAN.md", "QA.md", "R-LOOP.md", "run-state.json")

_STATUS = re.compile(r"^[*_\s]*status[*_ ]*:[*_ ]*(.*)", re.I | re.M)
_DOUBT = re.compile(r"\b(not|never|un|was|awaiting|rejected|revoked|withdrawn)\b")
_NOTE = re.compile(r"^[*_]*(regressions?|next|smallest next fix)[*_]*:", re.I | re.M)
_PLACEHOLDER = re.compile(r"<[^<>]+>")
_TRUSTED = re.compile(r"^\W*trusted commands?\W*?:\**", re.I)
_SOURCE_OR_FULL_STOP = re.compile(r"\([a-z]+_[a-z_ |]+\)|\.$")
_REPRODUCTION = re.compile(r"[\W\d]*((steps|how) to )?(repro|before proof|failing tests?)", re.I)
_TEST_NAME = re.compile(
    r"[\w./-]+(?:::\w+)+(?:\[[^\]\s]*\])?|(?<![\w/])[Tt]est[_A-Z]\w+\b(?!\.\w|/)"
)
_RUNNER = re.compile(
    r"(\w+=\S* )*(\./\S+|(ba)?sh|cargo|go|make|node|np[mx]|pnpm|pytest|python3?|tox|uv|yarn)( |$)"
)


@frozen(kw_only=True)
class Plan:
    status: str
    commands: tuple[str, ...]
    """What the plan names as commands. They are data until a host passes them as checks."""

    @property
    def approved(self) -> bool:
        """Upstream's rule, except that "not auto-approved" is no approval."""
        status = self.status.casefold()
        found = re.search("approved-by-user|auto-approved", status)
        if found is None or "pending" in status:
            return False
        return not _DOUBT.search(status[: found.start()])


@frozen(kw_only=True)
class Findings:
    """The last section of R-LOOP.md."""

    text: str = ""
    items: tuple[str, ...] = ()


def read_plan(text: str) -> Plan:
    parts = sections(text)
    status = _status(_named(parts, "approval"))
    with_commands = _named(parts, "tools", "verification", "amendment")
    commands = dict.fromkeys(command for part in with_commands for command in _commands(part))
    return Plan(status=status, commands=tuple(commands))


def _named(parts: list[Section], *names: str) -> list[Section]:
    return [part for part in parts if part.is_named(*names)]


def _status(approvals: list[Section]) -> str:
    if not approvals:
        raise BriefError("This is not a vault plan: it has no `## Approval` section.")
    status = _STATUS.search("\n".join(text for part in approvals for text in part.passages()))
    if status is None:
        raise BriefError("This is not a vault plan: its `## Approval` has no `Status:` line.")
    return status[1]


def require_approval(text: str) -> None:
    plan = read_plan(text)
    if not plan.approved:
        raise BriefError(
            f'The plan is not approved: its status is "{clip(plan.status, 80)}", where '
            "approved-by-user or auto-approved is needed."
        )


def reproducing_tests(plan: str) -> tuple[str, ...]:
    """What look like single tests' names, where the plan says how to reproduce its bug."""
    passages = (
        passage
        for part in outline(plan)
        for passage in part.section.passages()
        if part.is_under(_REPRODUCTION) or _REPRODUCTION.match(passage)
    )
    return tuple(dict.fromkeys(name for text in passages for name in _TEST_NAME.findall(text)))


def read_findings(text: str) -> Findings:
    """Headings carry no reliable date or number, so the latest section is the last one."""
    if not text:
        return Findings()
    parts = sections(text)
    if not parts:
        # Findings under no heading are still findings.
        parts = [part for part in sections(f"##\n{text}") if any(part.tasks(boxed_only=True))]
    if not parts or _PLACEHOLDER.match(parts[-1].title):
        return Findings()
    last = parts[-1]
    return Findings(text=f"## {last.title}\n{last.body}".rstrip(), items=_items(last))


def _items(section: Section) -> tuple[str, ...]:
    boxed = list(section.tasks(boxed_only=True))
    tasks = boxed or [task for task in section.tasks() if not _NOTE.match(task)]
    tasks = tasks or list(section.rows())
    # Markdown folds the `Regression:` and `Next:` lines into the item above them.
    return filled(t[: note.start()] if (note := _NOTE.search(t, 1)) else t for t in tasks)


def filled(tasks: Iterable[str]) -> tuple[str, ...]:
    """Each on one line, less those left as the template had them."""
    return tuple(t for t in map(one_line, tasks) if t and not _PLACEHOLDER.fullmatch(t))


def _commands(section: Section) -> Iterator[str]:
    for passage in map(one_line, section.passages()):
        found = _quoted_commands(passage)
        if section.is_named("verification") and not CODE_SPAN.search(passage):
            found = _bare_commands(passage)
        yield from (command for command in found if not _PLACEHOLDER.search(command))


def _quoted_commands(passage: str) -> list[str]:
    spans = [match["code"].strip() for match in CODE_SPAN.finditer(passage)]
    if _TRUSTED.match(passage):
        return spans
    # Backticks also wrap names: a lone word is a command only if something else says so.
    return [span for span in spans if " " in span or _RUNNER.match(span)]


def _bare_commands(passage: str) -> list[str]:
    text = _SOURCE_OR_FULL_STOP.sub("", _TRUSTED.sub("", passage))
    return [part for part in map(str.strip, re.split("[;,]", text)) if _RUNNER.match(part)]
