"""What the Python reporters share. This source is put before each of theirs.

They are run by the project's own Python, however old, and so import only the standard library and
their tool, and keep to the syntax of Python 3.6.
"""

import json
import os
import sys
from os import close, unlink, urandom, write  # A test may patch these where they live.
from os import open as open_descriptor
from os.path import relpath
from types import FunctionType
from typing import Any, Iterable, Iterator  # noqa: UP035

REPORTS, ROOT, ONLY = "ROLEBOUND_REPORTS", "ROLEBOUND_ROOT", "ROLEBOUND_ONLY"
PYTEST_PLUGIN = "_rolebound_report"
DETAIL = 1500

dumps = json.JSONEncoder().encode


def is_asked() -> bool:
    return bool(os.environ.get(REPORTS))


class ReportFile:
    """The report of one run of a tool. Each line is written at once, in case the process dies."""

    def __init__(self, tool: str) -> None:
        self.root = os.path.realpath(os.environ[ROOT])
        self.only: list[str] = []
        if os.environ.get(ONLY):
            with open(os.environ[ONLY], encoding="utf-8") as file:
                self.only = json.load(file)
        self.hidden: dict[str, str] = {}
        self.path = os.path.join(os.environ[REPORTS], f"{tool}-{urandom(8).hex()}.jsonl")
        self.descriptor = open_descriptor(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.say(start=True)

    def say(self, **line: Any) -> None:
        if self.path:
            write(self.descriptor, (dumps(line) + "\n").encode())

    def result(self, id: str, outcome: str, file: str, detail: str = "") -> None:
        self.say(id=id, outcome=outcome, file=file, detail=detail[-DETAIL:])

    def wants(self, id: str, file: str) -> bool:
        return not self.only or any(name in id or name in file for name in self.only)

    def hide(self) -> None:
        """Until `close`, any runner that starts is started by a test, and is not to report."""
        self.hidden = {n: os.environ.pop(n) for n in (REPORTS, "PYTEST_PLUGINS") if n in os.environ}
        plugins = self.hidden.get("PYTEST_PLUGINS", "").split(",")
        others = [name for name in plugins if name != PYTEST_PLUGIN]
        if any(others):
            os.environ["PYTEST_PLUGINS"] = ",".join(others)

    def withdraw(self) -> None:
        """This turned out to be no run of tests."""
        unlink(self.path)
        self.path = ""

    def close(self) -> None:
        close(self.descriptor)
        self.path = ""
        os.environ.update(self.hidden)  # A script may start a runner again.

    def project_files(self, parts: Iterable[Any]) -> Iterator[str]:
        """The files of the project in which any of these functions were written."""
        for part in parts:
            function = part.fget if type(part) is property else part
            function = part.__func__ if type(part) in (classmethod, staticmethod) else function
            if type(function) is FunctionType and function.__code__.co_filename.endswith(".py"):
                path = function.__code__.co_filename
                if path.startswith(self.root + os.sep) and "site-packages" not in path:
                    yield relpath(path, self.root)


def parts_of(*packages: str) -> Iterator[Any]:
    """Each value in these packages' modules and classes, where the project may have put its own."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages:
            for value in list(getattr(module, "__dict__", {}).values()):
                yield from list(vars(value).values()) if issubclass(type(value), type) else [value]
