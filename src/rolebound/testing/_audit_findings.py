"""What `audit` finds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import Factory, define, frozen

from rolebound._codec import to_json
from rolebound._core.guards import Unmet
from rolebound._core.view import Records
from rolebound._secrets import redact
from rolebound._text import clip, listing, one_line
from rolebound.testing._findings import Findings


@frozen
class Verdict:
    """A call that would have been refused, or could not be judged.

    Attributes:
        call_id: The id that the record gives it, which may not be unique.
        tool: The tool's name.
        arguments: As JSON data; or if they are malformed, as text.
        reasons: Each with the `code` of its rule.
        position: The index of its message.
    """

    call_id: str
    tool: str
    arguments: Any
    reasons: tuple[Unmet, ...]
    position: int

    @property
    def codes(self) -> set[str]:
        """The codes of the reasons."""
        return {reason.code for reason in self.reasons}

    def __str__(self) -> str:
        call = _shown(self.tool, 80), _shown(to_json(self.arguments), 300)
        reasons = (f"  [{reason.code}] {_shown(reason.message, 300)}" for reason in self.reasons)
        head = f"message {self.position + 1}, call {_shown(self.call_id, 80)}: {' '.join(call)}"
        return "\n".join([head, *reasons])


@define(repr=False)
class Audit(Findings):
    """What a role makes of recorded calls. It is true if all were judged, and none is refused.

    Attributes:
        role: The role's name.
        rules: The codes of its guards on calls and on the worker's own tools.
        calls: How many calls there were.
        refusals: Those that would have been refused.
        unjudged: Those with a rule that the record cannot answer. Another may refuse them too.
    """

    role: str
    rules: tuple[str, ...]
    calls: int = 0
    refusals: list[Verdict] = Factory(Records)
    unjudged: list[Verdict] = Factory(Records)

    @property
    def ok(self) -> bool:
        return not self.refusals and not self.unjudged

    @property
    def by_rule(self) -> dict[str, int]:
        """How many calls each code refuses, the most first."""
        return _totals(self.refusals)

    @property
    def never_fired(self) -> list[str]:
        """The rules that refuse no call, less any that could not be judged."""
        others = self.by_rule.keys() | _totals(self.unjudged).keys()
        return [rule for rule in self.rules if rule not in others]

    def summary(self) -> Iterator[str]:
        yield f"{self.role} would have refused {len(self.refusals):,} of {self.calls:,} calls."
        yield from _rows(self.refusals)
        if self.unjudged:
            yield f"Not judged, or only in part: {len(self.unjudged):,}."
            yield from _rows(self.unjudged)
        if idle := self.never_fired:
            yield f"Never fired: {listing(idle, len(idle))}."

    def __str__(self) -> str:
        refused = (f"Refused: {verdict}" for verdict in self.refusals)
        unjudged = (f"Not judged: {verdict}" for verdict in self.unjudged)
        return "\n".join([*refused, *unjudged, *self.summary()])


def _totals(verdicts: Sequence[Verdict]) -> dict[str, int]:
    return dict(Counter(code for each in verdicts for code in sorted(each.codes)).most_common())


def _rows(verdicts: Sequence[Verdict]) -> list[str]:
    return [f"{count:>7,}  {code}" for code, count in _totals(verdicts).items()]


def _shown(text: str, limit: int) -> str:
    return clip(one_line(redact(text)), limit)
