"""What the library needs to know of a test runner or a linter.

A check is any shell line, so which tools it starts is not known beforehand. Every runner is
therefore asked before every check, and every runner reads after it. One whose tool did not run
finds nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import Factory, define, field, frozen

from rolebound.ports import Checkout
from rolebound.runners._formats import MAX_BYTES
from rolebound.runners._results import Report
from rolebound.runners.languages import Language


@define
class Request:
    """A check that is about to run. A runner arranges here for its tool to report.

    Attributes:
        only: Test ids or files. A runner that can narrow its tool need run only these. Empty
            for the whole suite.
        script: The check's command, and the text of the scripts that it runs.
        env: The variables that have been set for the check so far.
        files: The path of each file of the tree.
        names_report: Whether the check names a report of its own, which is then read instead.
    """

    _checkout: Checkout
    _inherited: Mapping[str, str]
    only: Sequence[str] = ()
    script: str = ""
    env: dict[str, str] = Factory(dict)
    files: Sequence[str] = ()
    _planted: set[str] = field(factory=set, init=False)
    names_report: bool = field(default=False, kw_only=True)

    @property
    def folder(self) -> str:
        """Where the check runs."""
        return self._checkout.folder

    @property
    def exchange(self) -> str:
        """A folder outside the tree, for reporters and their reports."""
        return self._checkout.exchange

    def put(self, name: str, data: bytes) -> str:
        """Write a file in the exchange folder.

        Args:
            name: Relative to that folder.
            data: Its content.

        Returns:
            Its absolute path.
        """
        path = f"{self.exchange}/{name}"
        self._checkout.put(path, data)
        return path

    def plant(self, path: str, data: bytes) -> None:
        """Put a file in the tree while the check runs, for a tool that looks nowhere else.

        Args:
            path: Relative to `folder`. If the tree has this file, it is left alone.
            data: Its content.
        """
        if path not in self.files:
            self._planted.add(path)
            self._checkout.put(f"{self.folder}/{path}", data)

    def clean_up(self) -> None:
        """Remove what was planted. The library does this once the check has run."""
        while self._planted:
            self.remove(self._planted.pop())

    def get(self, variable: str) -> str:
        """The value that the check would be given for an environment variable, or "".

        Args:
            variable: Its name.
        """
        return self.env.get(variable, self._inherited.get(variable, ""))

    def append(self, variable: str, value: str, separator: str = " ") -> None:
        """Add to a variable that holds a list, and keep what it has.

        Args:
            variable: Its name.
            value: What to add, unless it is there already.
            separator: What divides the list.
        """
        present = self.get(variable)
        if f"{separator}{value}{separator}" not in f"{separator}{present}{separator}":
            self.env[variable] = separator.join(filter(None, [present, value]))

    def remove(self, pattern: str) -> None:
        """Delete reports that are in the tree already, since they say nothing of this run.

        Args:
            pattern: A glob, relative to `folder`.
        """
        self._checkout.take(f"{self.folder}/{pattern}", MAX_BYTES)


@frozen
class Response:
    """A check that has run. A runner reads its tool's results from here.

    Attributes:
        exit_code: None if it was ended.
        stdout: All that it printed there, without colour codes.
        stderr: Likewise.
        script: As for `Request`.
        files: The path of each file of the tree.
    """

    _checkout: Checkout
    _read: Callable[[Sequence[str]], Mapping[str, bytes]]
    exit_code: int | None
    stdout: str
    stderr: str
    script: str = ""
    files: Sequence[str] = ()

    @property
    def folder(self) -> str:
        """Where the check ran."""
        return self._checkout.folder

    @property
    def exchange(self) -> str:
        """As for `Request`."""
        return self._checkout.exchange

    def take(self, pattern: str) -> Mapping[str, bytes]:
        """Read and delete the reports that the tool wrote.

        Args:
            pattern: A glob under `folder` or `exchange`.

        Returns:
            The content of each file, by its absolute path, in order.
        """
        return dict(sorted(self._checkout.take(pattern, MAX_BYTES).items()))

    def read(self, paths: Sequence[str]) -> Mapping[str, bytes]:
        """Read files of the tree, as they were before the check.

        Args:
            paths: Some of `files`.

        Returns:
            The content of each.
        """
        return self._read(paths)


def _words(patterns: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(patterns.split() if isinstance(patterns, str) else patterns)


@frozen(kw_only=True)
class Runner:
    """All that the library knows of one tool.

    Attributes:
        name: The tool's.
        command: A regular expression that finds the tool in a shell line or a script.
        lints: Whether its results are findings, and not tests.
        ask: Has the tool report, through the environment. It must not change what the tool prints,
            or its exit code.
        upset: A regular expression for output which shows that the asking broke the check. The
            check is then run again without it.
        read: Gives what the tool reported, and nothing if it did not run. What cannot be read is
            one of a report's `problems`, never an exception.
        test_files: Patterns, as in a scope, for its tests and their data.
        settings: Patterns for the files that configure it.
        languages: How to read the source of its tests. Only built-in runners can give these.
        missing_name: A regular expression for a failure that says only that the code lacks a name.
        suppression: A regular expression for a comment or an attribute that silences it.
        mute: A first line that makes it pass a file by.
    """

    name: str
    command: str = "(?!)"
    lints: bool = False
    ask: Callable[[Request], None] = lambda request: None
    upset: str = "(?!)"
    read: Callable[[Response], Iterable[Report]] = lambda response: ()
    test_files: tuple[str, ...] = field(default=(), converter=_words)
    settings: tuple[str, ...] = field(default=(), converter=_words)
    languages: Sequence[Language] = ()
    missing_name: str = "(?!)"
    suppression: str = "(?!)"
    mute: str = ""
