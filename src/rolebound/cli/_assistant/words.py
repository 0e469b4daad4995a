"""What the agent and the person read, and the two commands that the person can type."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from rolebound._core.guards import Unmet
from rolebound._core.replies import refusal
from rolebound._escapes import without_escapes
from rolebound._text import clip, listing, one_line
from rolebound._work.handoff import Handoff
from rolebound._work.review import DIFF_INDENT, PROOF, deserves_a_look_as_text

RULES = (
    "This project uses rolebound. When you stop after changing files, it runs the project's "
    "checks, and the original versions of its tests. Fix the code: do not skip, remove or "
    "loosen a test, or silence a linter. Where behaviour is meant to change, update its tests to "
    "assert the new behaviour. Leave rolebound's settings and hooks alone."
)
CARRIED_OUT = "The first line of the user's message is for rolebound, which has carried it out."
NOT_A_COMMAND = (
    "rolebound: Nothing was permitted or accepted. The user's first line must be just "
    "`rolebound accept`, or `rolebound allow` and any names, with no other words or marks."
)
ONLY_THE_PERSON = "Only the user can give rolebound that command. Ask them to, and stop."

_VETO = "rolebound has checked your changes, and they are not proven."
_IF_IT_IS_WANTED = (
    "If you cannot fix this, or it needs permission, tell the user plainly and stop again. "
    "Only they can give permission."
)
_COMMAND = re.compile(r"rolebound (accept|allow)(?: +(.+))?")
_NEED_NO_PERMISSION = ("checks_pass", "held_out_checks_pass")
_MOST_LINES = 40


class Command(NamedTuple):
    verb: Literal["accept", "allow"]
    names: tuple[str, ...] = ()


def command_in(prompt: str) -> Command | None:
    """Only a whole first line is one. No text of ours begins so, whatever it goes on to quote."""
    found = _COMMAND.fullmatch(prompt.strip().partition("\n")[0].strip())
    if found is None:
        return None
    if found[1] == "accept":
        return None if found[2] else Command("accept")
    try:
        return Command("allow", tuple(shlex.split(found[2] or "")))
    except ValueError:
        return None


def is_nearly_a_command(prompt: str) -> bool:
    """Whether it opens with one, as a person might mistype it."""
    return bool(re.match(r"(?i)\W*rolebound\s+(accept|allow)\b", prompt))


def is_our_veto(prompt: str) -> bool:
    return prompt.lstrip().startswith(_VETO)


def reserved(paths: Sequence[str]) -> str:
    return (
        f"The user has not permitted a change to {listing(paths)}, where rolebound's settings or "
        f"hooks are. If it is needed, ask them to send: rolebound allow {shlex.join(paths)}"
    )


def veto(unmet: Sequence[Unmet]) -> str:
    return f"{_VETO} {refusal('Stopping', unmet, _IF_IT_IS_WANTED).text}"


def reasons(unmet: Iterable[Unmet]) -> tuple[str, ...]:
    """For the person: what is wrong, without the output that the agent needs."""
    return tuple(clip(reason.message.partition("\n")[0], 400) for reason in unmet)


def needing_permission(unmet: Iterable[Unmet]) -> tuple[str, ...]:
    facts = (reason.facts for reason in unmet if reason.code not in _NEED_NO_PERMISSION)
    return tuple(name for fact in facts for name in fact.get("tests") or fact.get("paths") or ())


def unproven(paths: Collection[str], why: Iterable[str], needs: Sequence[str] = ()) -> str:
    lines = [f"rolebound: The work is UNPROVEN. Changed: {listing(sorted(paths))}."]
    lines += (f"- {reason}" for reason in why)
    if needs:
        lines.append(f"To permit the change to {listing(needs)}, send: rolebound allow")
    lines.append("To keep it all with no proof, send: rolebound accept")
    return _shown(lines)


def proven(handoff: Handoff) -> str:
    if not (count := len(handoff.files_changed)):
        return ""
    files = "1 changed file" if count == 1 else f"{count} changed files"
    headline = next(section.lines[0] for section in handoff.sections if section.title == PROOF)
    lines = [f"rolebound: The work is proven ({files}). {headline}"]
    lines += deserves_a_look_as_text(handoff)
    if len(lines) > _MOST_LINES:
        # The end of the diffs goes first, so that they never hide a test's name or a warning.
        rows = [index for index, line in enumerate(lines) if line.startswith(DIFF_INDENT)]
        cut = {*rows[_MOST_LINES - len(lines) :]}
        lines = [line for index, line in enumerate(lines) if index not in cut]
        lines[_MOST_LINES:] = [f"For the rest, run: rolebound report {handoff.run_id}"]
    return _shown(lines)


def not_judged(branches: Sequence[str]) -> str:
    where = listing(branches)
    return _shown([f"rolebound: The commits on {where} are UNPROVEN, since the agent left them."])


def accepted(paths: Collection[str]) -> str:
    if not paths:
        return "rolebound: No work was unproven, so there was nothing to accept."
    return _shown([f"rolebound: Accepted with no proof: {listing(sorted(paths))}."])


def allowed(names: Sequence[str]) -> str:
    if not names:
        return "rolebound: Nothing is waiting for permission. Name a test or a file after `allow`."
    return _shown(
        [f"rolebound: Until the work is next proven, these may change: {listing(names)}."]
    )


def still_unproven(paths: Collection[str]) -> str:
    return one_line(f"Earlier changes are still unproven, in {listing(sorted(paths))}.")


def _shown(lines: Iterable[str]) -> str:
    return without_escapes("\n".join(lines))
