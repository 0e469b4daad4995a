"""What we put in a coding agent's files. Each kind can add itself, and remove itself again."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from string import Template
from typing import Any, Protocol

from attrs import field, frozen

from rolebound.cli._command import UsageError
from rolebound.cli._setup.documents import JSON, Document, Place
from rolebound.cli._setup.program import words_of
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT, TIME_LIMIT
from rolebound.hosts._hooks.events import SERVER


@frozen
class File:
    path: str
    """From the project's root."""
    syntax: type[Document] = JSON


class Entry(Protocol):
    @property
    def file(self) -> File: ...

    def add(self, document: Document, program: str) -> None:
        """Put it in, or bring it up to date. If it is as it should be, the text does not change."""

    def remove(self, document: Document) -> None:
        """Take it out, if it is there."""

    def programs(self, document: Document) -> list[str]:
        """What it starts, as it is installed now."""


@frozen
class Hook:
    """A handler in the list `hooks.EVENT`, which runs `PROGRAM hook AGENT`."""

    file: File
    agent: str
    event: str
    fields: Mapping[str, Any]
    """The handler's other keys. A number is a time limit, which the user may raise."""
    command_key: str = field(default="command", kw_only=True)
    is_grouped: bool = field(default=True, kw_only=True)
    """Whether handlers are in groups that share a matcher, as Claude Code has them."""
    blocks_on_error: bool = field(default=False, kw_only=True)
    """If the program cannot even start, only exit code 2 keeps a tool from running."""

    def add(self, document: Document, program: str) -> None:
        ours = [place for place in self._ours(document) if self._is_for_every_tool(document, place)]
        for place in ours:
            self._update(document, place, program)
        if not ours:
            handler = {self.command_key: self._line(program), **self.fields}
            end = ("hooks", self.event, len(document.items(("hooks", self.event))))
            document.set(end, {"hooks": [handler]} if self.is_grouped else handler)

    def remove(self, document: Document) -> None:
        for place in reversed([*self._ours(document)]):
            is_alone = self.is_grouped and len(document.get(place[:-1])) == 1
            document.delete(place[:-2] if is_alone else place)

    def programs(self, document: Document) -> list[str]:
        lines = (self._parse(document.get(place)) for place in self._ours(document))
        return [line["program"] for line in lines if line]

    def _update(self, document: Document, place: Place, program: str) -> None:
        handler = document.get(place)
        line = self._parse(handler)
        document.set((*place, self.command_key), self._line(program, line["flags"] if line else ""))
        for key, wanted in self.fields.items():
            given = handler.get(key)
            if not (type(wanted) is int and isinstance(given, int | float) and given > wanted):
                document.set((*place, key), wanted)

    def _line(self, program: str, flags: str = "") -> str:
        return f"{program} hook {self.agent}{flags}{' || exit 2' if self.blocks_on_error else ''}"

    def _parse(self, handler: object) -> re.Match[str] | None:
        line = handler.get(self.command_key) if isinstance(handler, dict) else None
        shape = rf"(?P<program>.*rolebound['\"]?) hook {self.agent}\b(?P<flags>.*?)( \|\| exit 2)?"
        return re.fullmatch(shape, line, re.DOTALL) if isinstance(line, str) else None

    def _ours(self, document: Document) -> Iterator[Place]:
        for index, item in enumerate(document.items(("hooks", self.event))):
            place = ("hooks", self.event, index)
            if not self.is_grouped:
                yield from [place] if self._parse(item) else []
            elif isinstance(item, dict):
                handlers = enumerate(document.items((*place, "hooks")))
                yield from ((*place, "hooks", n) for n, handler in handlers if self._parse(handler))

    def _is_for_every_tool(self, document: Document, place: Place) -> bool:
        return document.get((*place[:3], "matcher")) in (None, "", "*")


@frozen
class FormatVersion:
    """The `version` without which an agent does not read a file. List it before the hooks."""

    file: File
    version: int = 1

    def add(self, document: Document, program: str) -> None:
        if document.get(("version",)) is None:
            document.set(("version",), self.version)

    def remove(self, document: Document) -> None:
        if document.get(()) == {"version": self.version}:
            document.delete(("version",))

    def programs(self, document: Document) -> list[str]:
        return []


def command_and_args(argv: list[str]) -> Mapping[str, Any]:
    return {"command": argv[0], "args": argv[1:]}


@frozen
class Server:
    """Our MCP server, in the table of servers."""

    file: File
    table: str = "mcpServers"
    fields: Callable[[list[str]], Mapping[str, Any]] = command_and_args
    """Its keys, given the words that start it."""

    def add(self, document: Document, program: str) -> None:
        for key, value in self.fields([*words_of(program), "mcp"]).items():
            document.set((self.table, SERVER, key), value)

    def remove(self, document: Document) -> None:
        document.delete((self.table, SERVER))

    def programs(self, document: Document) -> list[str]:
        command = document.get((self.table, SERVER, "command"))
        if not command:
            return []
        first = command if isinstance(command, list) else [command]
        words = [str(word) for word in (*first, *document.items((self.table, SERVER, "args")))]
        return [shlex.join(words[: words.index("mcp")] if "mcp" in words else words)]


_ARGV = re.compile(r'\[\s*(?:"(?:[^"\\]|\\.)*",\s*)*"(?:[^"\\]|\\.)*rolebound"(?=,?\s*\])')


@frozen
class Script:
    """A whole file of ours, for an agent that loads code and has no command hooks."""

    file: File
    agent: str
    """Its source is `hosts/_hooks/AGENT.js`, with `ask.js` where a comment names that."""

    def add(self, document: Document, program: str) -> None:
        if document.text.strip() and not self.programs(document):
            raise UsageError(f"{self.file.path} is not the file that rolebound writes. Move it.")
        document.text = script(self.agent, words_of(program))

    def remove(self, document: Document) -> None:
        if self.programs(document):
            document.text = ""

    def programs(self, document: Document) -> list[str]:
        return [shlex.join(json.loads(f"{found}]")) for found in _ARGV.findall(document.text)[:1]]


def script(agent: str, argv: list[str]) -> str:
    sources = resources.files("rolebound.hosts._hooks")
    ask = Template(sources.joinpath("ask.js").read_text("utf-8")).safe_substitute(
        AGENT=json.dumps(agent),
        PROGRAM_ARGV=json.dumps(argv),
        SECONDS=TIME_LIMIT,
        STOP_SECONDS=STOP_TIME_LIMIT,
    )
    return sources.joinpath(f"{agent}.js").read_text("utf-8").replace("// ask.js\n", ask)
