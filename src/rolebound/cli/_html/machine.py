"""A role's machine as SVG, with the path that was taken through it.

The states stand in one column. A move down the column is an arc on its right, and a move up is
one on its left, wider the further it goes. So no arc crosses a state, whatever the role.
"""

from __future__ import annotations

from collections import Counter
from xml.etree.ElementTree import Element

from attrs import Factory, define

from rolebound._core.events import Event, Moved, Refused
from rolebound._core.moves import BACK
from rolebound._core.status import LIVE
from rolebound._text import clip, listing
from rolebound._work.role import Role
from rolebound.cli._html.document import row, table, tag

Edge = tuple[str, str]

_HEIGHT, _PITCH, _BULGE, _MARGIN = 44, 68, 26, 14
_CHARACTER = 8
_LONGEST_NAME = 30


@define
class Path:
    """Where one run, or many, went.

    Attributes:
        edges: How often each action led from one state to another, in the order first taken.
        refusals: How many there were in each state, enforced or not.
    """

    edges: dict[Edge, Counter[str]] = Factory(dict)
    refusals: Counter[str] = Factory(Counter)

    def add_move(self, event: Event) -> None:
        if isinstance(event, Moved) and event.to != event.source:
            self.edges.setdefault((event.source, event.to), Counter())[event.action] += 1

    def add_refusal(self, event: Event) -> None:
        if isinstance(event, Refused):
            self.refusals[event.state] += 1
        elif isinstance(event, Moved) and event.waived:
            self.refusals[event.source] += 1


def machine(role: Role, path: Path, current: str | None = None) -> Element:
    """The picture, beside a key to its numbered arcs."""
    rows = [
        row(str(number), " → ".join(edge), listing(map(in_words, actions)), f"{actions.total():,}")
        for number, (edge, actions) in enumerate(path.edges.items(), 1)
    ]
    key = table(["Arc", "Move", "On", "Times"], rows) if rows else tag("p", "No state was left.")
    return tag("div", _Drawing(role, path, current).svg(), key, class_="machine")


def in_words(action: str) -> str:
    return action.replace(":", " ", 1)


class _Drawing:
    def __init__(self, role: Role, path: Path, current: str | None) -> None:
        self._path, self._current = path, current
        self._statuses = {state.name: state.status for state in role.states}
        self._visited = [role.states[0].name, *(state for edge in path.edges for state in edge)]
        self._edges = {**_possible_edges(role), **path.edges}
        # A run that was upgraded may have been in states that its role no longer has.
        names = dict.fromkeys([*self._statuses, *self._visited])
        ordered = sorted(names, key=lambda name: self._statuses.get(name, "running") not in LIVE)
        self._rank = {name: rank for rank, name in enumerate(ordered)}
        self._width = _CHARACTER * max(14, min(max(map(len, names)), _LONGEST_NAME)) + 24

    def svg(self) -> Element:
        reaches = [self._reach(edge) for edge in self._edges]
        left = min([0, *reaches]) - _MARGIN
        width = max([0, *reaches]) + self._width + _MARGIN - left
        height = _PITCH * (len(self._rank) - 1) + _HEIGHT + 2 * _MARGIN
        untaken = [edge for edge in self._edges if edge not in self._path.edges]
        return tag(
            "svg",
            *(self._arc(edge, None) for edge in untaken),
            *(self._arc(edge, number) for number, edge in enumerate(self._path.edges, 1)),
            *map(self._state, self._rank),
            viewBox=f"{left} {-_MARGIN} {width} {height}",
            width=width,
            height=height,
            role="img",
            aria_label="The role's states, with the moves that were taken in bold",
        )

    def _reach(self, edge: Edge) -> int:
        """How far its arc stands out: to the right if positive, else to the left."""
        return _BULGE * (self._rank[edge[1]] - self._rank[edge[0]])

    def _arc(self, edge: Edge, number: int | None) -> Element:
        reach = self._reach(edge)
        side, x = (1, self._width) if reach > 0 else (-1, 0)
        # It leaves a state on the half nearer its target, so that it never covers an arrowhead.
        start = _PITCH * self._rank[edge[0]] + _HEIGHT // 2 + 10 * side
        end = _PITCH * self._rank[edge[1]] + _HEIGHT // 2 - 10 * side
        control, base = x + reach * 4 // 3, x + 9 * side
        arc = tag(
            "g",
            tag("title", f"{' → '.join(edge)}: {listing(map(in_words, self._edges[edge]))}"),
            tag("path", d=f"M{x},{start} C{control},{start} {control},{end} {base},{end}"),
            tag("polygon", points=f"{x},{end} {base},{end - 5} {base},{end + 5}"),
        )
        if number:
            middle = (start + end) // 2
            arc.set("class", "taken")
            arc.append(tag("circle", cx=x + reach, cy=middle, r=9))
            arc.append(tag("text", str(number), x=x + reach, y=middle))
        return arc

    def _state(self, name: str) -> Element:
        top, refusals = _PITCH * self._rank[name], self._path.refusals[name]
        x, y = self._width // 2, top + _HEIGHT // 2
        classes = [str(self._statuses.get(name, "running"))]
        classes += ["visited"] * (name in self._visited) + ["current"] * (name == self._current)
        count = tag("text", f"{refusals:,} refused", x=x, y=y + 10, class_="refusals")
        return tag(
            "g",
            tag("title", name),
            tag("rect", y=top, width=self._width, height=_HEIGHT, rx=8),
            tag("text", clip(name, _LONGEST_NAME), x=x, y=y - 7 if refusals else y),
            count if refusals else None,
            class_=" ".join(classes),
        )


def _possible_edges(role: Role) -> dict[Edge, Counter[str]]:
    moves = [
        (source, move.to, action)
        for (source, action), branches in role.machine.table.items()
        for move in branches
        if move.to not in (None, source)
    ]
    edges: dict[Edge, Counter[str]] = {}
    for source, to, action in moves:
        came_from = [other for other, target, _ in moves if target == source]
        for target in came_from if to == BACK else [str(to)]:
            edges.setdefault((source, target), Counter())[action] += 1
    return edges
