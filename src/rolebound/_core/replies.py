"""The library's answer to a call, and the wording of a refusal."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from rolebound._core.guards import Unmet
from rolebound._text import clip

_REFUSAL_SIZE = 2000
_SMALLEST_SHARE = 240


@frozen
class Reply:
    """The library's answer to a call. It is true when it is `ok`.

    Attributes:
        ok: Whether the call was accepted.
        text: What to tell the model.
        unmet: Every reason for a refusal.
    """

    ok: bool
    text: str
    unmet: tuple[Unmet, ...] = ()

    def __bool__(self) -> bool:
        return self.ok


def refusal(name: str, unmet: Sequence[Unmet], closing: str = "", verb: str = "was") -> Reply:
    """Every reason and its next step, with long messages cut so that the whole stays short."""
    opening = f"{clip(name, 60)} {verb} refused."
    room = _REFUSAL_SIZE - len(opening) - len(closing)
    room -= sum(len(reason.code) + len(reason.next_step) + 16 for reason in unmet)
    limits = {}
    by_length = sorted(range(len(unmet)), key=lambda index: len(unmet[index].message))
    for rank, index in enumerate(by_length):
        limits[index] = max(room // (len(unmet) - rank), _SMALLEST_SHARE)
        room -= min(len(unmet[index].message), limits[index])
    lines = [opening]
    for index, reason in enumerate(unmet):
        lines.append(f"- [{reason.code}] {clip(reason.message, limits[index])}")
        if reason.next_step:
            lines.append(f"  Next: {reason.next_step}")
    return Reply(False, "\n".join([*lines, closing]).rstrip(), tuple(unmet))
