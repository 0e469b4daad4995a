"""Pictures of a role and of a run, as Mermaid or DOT text.

Arrows change the state. Moves that stay in a state are listed in its box, as UML has them.
"""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Literal

from attrs import define, field

from rolebound._core.calls import family_of
from rolebound._core.events import Event, Moved, Refused
from rolebound._core.guards import Unmet
from rolebound._core.moves import ANY_LIVE, ANY_RUNNING, BACK, Move
from rolebound._core.names import name_of
from rolebound._core.role import BaseRole
from rolebound._text import clip, listing, one_line

Format = Literal["mermaid", "dot"]

_MARKUP = re.compile(r"[^\w ,.()\[\]:]|:(?! |$)")
_MOST_LINES = 12
_STAND_INS = {ANY_LIVE: "any live state", ANY_RUNNING: "any running state", BACK: "where it asked"}
_COLOURS = {  # Fill and outline.
    "running": ("#e8f0fe", "#3b6fc4"),
    "waiting": ("#fff6dc", "#b58500"),
    "complete": ("#e2f5e6", "#2a8540"),
    "blocked": ("#eeeeee", "#666666"),
    "failed": ("#eeeeee", "#666666"),
    "refused": ("#fde8e8", "#c62828"),
    "several": ("#ffffff", "#999999"),
    "point": ("#333333", "#333333"),
}


@define
class _Box:
    id: str
    title: str
    kind: str
    lines: list[str] = field(factory=list)


@define
class _Picture:
    boxes: dict[object, _Box] = field(factory=dict)
    arrows: dict[tuple[str, str, bool], list[str]] = field(factory=dict)
    """The lines of each label, by source, target and whether the arrow is dashed."""

    def box(self, key: object, title: str = "", kind: str = "point") -> _Box:
        return self.boxes.setdefault(key, _Box(f"n{len(self.boxes)}", title, kind))

    def arrow(self, source: _Box, target: _Box, *lines: str, dashed: bool = False) -> None:
        self.arrows.setdefault((source.id, target.id, dashed), []).extend(lines)

    def state(self, role: BaseRole, name: str) -> _Box:
        if name in _STAND_INS:
            return self.box(name, _STAND_INS[name], "several")
        state = role.machine.states.get(name)
        return self.box(name, name, state.status.value if state else "several")

    def start(self, role: BaseRole) -> _Picture:
        self.arrow(self.box(None), self.state(role, role.states[0].name))
        return self


def draw_role(role: BaseRole, format: Format = "mermaid") -> str:
    """Every move with its [guards]. A dashed arrow is none of the worker's doing."""
    picture = _Picture().start(role)
    for state in role.states:
        picture.state(role, state.name)
    for move in role.moves:
        _draw_move(picture, role, move)
    return _render(picture, format)


def _draw_move(picture: _Picture, role: BaseRole, move: Move) -> None:
    label, leaving = _label(move), []
    for name in move.source:
        if move.to in (None, name):
            picture.state(role, name).lines.append(label)
        else:
            leaving.append(picture.state(role, name))
    if len(leaving) > 1 and move.guards:
        # They meet first, so that a long list of guards is written once.
        junction = picture.box(tuple(box.id for box in leaving))
        for box in leaving:
            picture.arrow(box, junction)
        leaving = [junction]
    for box in leaving:
        target = picture.state(role, move.to or "")
        picture.arrow(box, target, label, dashed=move.on.party not in ("worker", "call"))


def draw_run(role: BaseRole, events: Iterable[Event], format: Format = "mermaid") -> str:
    """The states that a run visited and where it was refused, with its steps numbered."""
    steps: dict[tuple[str, str | None, str], list[int]] = {}
    happenings = (event for event in events if isinstance(event, Moved | Refused))
    for number, event in enumerate(happenings, 1):
        for step in _steps(event):
            steps.setdefault(step, []).append(number)
    picture = _Picture().start(role)
    for (source, target, text), numbers in steps.items():
        here, label = picture.state(role, source), f"{listing(map(str, numbers), 4)}: {text}"
        if target is None:
            refusals = picture.box(("refused", source), "refused", "refused")
            refusals.lines.append(label)
            picture.arrow(here, refusals, dashed=True)
        elif target == source:
            here.lines.append(label)
        else:
            picture.arrow(here, picture.state(role, target), label)
    for box in picture.boxes.values():
        if (more := len(box.lines) - _MOST_LINES) > 1:
            box.lines[_MOST_LINES:] = [f"and {more} more"]
    return _render(picture, format)


def _label(move: Move) -> str:
    parts = [
        _in_words(name_of(move.on)),
        f"if {move.when.name}" if move.when else "",
        f"[{', '.join(guard.name for guard in move.guards)}]" if move.guards else "",
        "once confirmed" if move.confirm else "",
        f"then {name_of(move.then)}" if move.then else "",
    ]
    return " ".join(filter(None, parts))


def _steps(event: Moved | Refused) -> Iterator[tuple[str, str | None, str]]:
    """The source, the target (None for a refusal) and the text of what an event shows."""

    def objection(unmet: Iterable[Unmet], waived: bool) -> str:
        codes = ", ".join(dict.fromkeys(reason.code for reason in unmet))
        return f"{clip(_in_words(event.action), 40)} [{codes}]{' (not enforced)' if waived else ''}"

    if isinstance(event, Refused):
        yield event.state, None, objection(event.unmet, event.waived)
        return
    if event.waived:
        yield event.source, None, objection(event.waived, True)
    yield event.source, event.to, _in_words(event.action)


def _in_words(stored_name: str) -> str:
    return stored_name.replace(":", " ") if family_of(stored_name) else stored_name


def _render(picture: _Picture, format: Format) -> str:
    if format not in ("mermaid", "dot"):
        raise ValueError(f'The format must be "mermaid" or "dot", not {format!r}.')
    return "".join(f"{line}\n" for line in (_dot if format == "dot" else _mermaid)(picture))


def _wrapped(labels: Iterable[str], width: int, indent: str = "") -> Iterator[str]:
    for label in map(one_line, labels):
        yield from textwrap.wrap(label, width, subsequent_indent=indent, break_long_words=False)


def _mermaid(picture: _Picture) -> Iterator[str]:
    def spelt(char: re.Match[str]) -> str:
        # A model may have written it. Mermaid finds formulas and icons even in codes, unless a
        # zero-width space breaks them up.
        return f"#{ord(char[0])};#8203;"

    def text(labels: Iterable[str]) -> str:
        return "<br>".join(_MARKUP.sub(spelt, line) for line in _wrapped(labels, 26))

    yield '%%{init: {"flowchart": {"nodeSpacing": 30, "rankSpacing": 24, "padding": 6}}}%%'
    yield "flowchart TD"
    for box in picture.boxes.values():
        label = "<br>".join(filter(None, [f"<b>{text([box.title])}</b>", text(box.lines)]))
        shape = '((" "))' if box.kind == "point" else f'("{label}")'
        yield f"    {box.id}{shape}:::{box.kind}"
    for number, ((source, target, dashed), lines) in enumerate(picture.arrows.items()):
        line, arrow = ("-.-", "-.->") if dashed else ("---", "-->")
        # Mermaid lets an arrow's own label cover others, so each is a node with no outline.
        label = f' {line} a{number}["{text(lines)}"]:::move' if lines else ""
        yield f"    {source}{label} {arrow} {target}"
    yield "    classDef move fill:#f6f6f6,stroke:none,color:#111111"
    for kind in dict.fromkeys(box.kind for box in picture.boxes.values()):
        fill, outline = _COLOURS[kind]
        yield f"    classDef {kind} fill:{fill},stroke:{outline},color:#111111"


def _dot(picture: _Picture) -> Iterator[str]:
    def text(labels: Iterable[str]) -> str:
        lines = (html.escape(line).replace("\\", "\\\\") for line in _wrapped(labels, 46, "   "))
        return "".join(f' {line} <br align="left"/>' for line in lines)

    yield "digraph {"
    yield '    node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11]'
    yield "    edge [fontname=Helvetica, fontsize=10]"
    for box in picture.boxes.values():
        fill, outline = _COLOURS[box.kind]
        label = f"label=<<b>{text([box.title])}</b>{text(box.lines)}>"
        look = "shape=point, width=0.12" if box.kind == "point" else label
        yield f'    {box.id} [{look}, fillcolor="{fill}", color="{outline}"]'
    for (source, target, dashed), lines in picture.arrows.items():
        label = f", label=<{text(lines)}>" if lines else ""
        yield f"    {source} -> {target} [style={'dashed' if dashed else 'solid'}{label}]"
    yield "}"
