"""The report that `init` and `doctor` print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rolebound.cli._command import Exit, Result

Level = Literal["ok", "red", "note", "problem"]


class Remark(NamedTuple):
    level: Level
    """Only a problem keeps the guard from working. What is red is the project's own failure."""
    text: str


def report(sections: dict[str, list[Remark]], changed: Sequence[str] | None = None) -> Result:
    """`changed` is the files that `init` has written."""
    lines = [] if changed is None else [f"Wrote {p}." for p in changed] or ["Nothing to change."]
    for title, remarks in sections.items():
        lines += ["", title] if remarks else []
        for level, text in remarks:
            lines.append(f"  {level:<8} " + text.replace("\n", "\n" + " " * 11))
    counts = Counter(remark.level for remarks in sections.values() for remark in remarks)
    problems = counts["problem"]
    lines += ["", _ending(problems, counts["red"])]

    data: dict[str, object] = {"ok": not problems}
    data |= {title.lower(): [r._asdict() for r in remarks] for title, remarks in sections.items()}
    data |= {} if changed is None else {"changed": list(changed)}
    return Result("\n".join(lines).lstrip(), data, Exit.REFUSED if problems else Exit.OK)


def _ending(problems: int, red: int) -> str:
    if problems:
        return f"{problems} problem{'s' * (problems > 1)} to mend. Then run `rolebound doctor`."
    if red:
        return f"It is set up, but {red} {'checks are' if red > 1 else 'check is'} red already."
    return "It is set up."
