"""A session whose every quick answer is checked against the full path's."""

import json
import os
from unittest.mock import patch

from rolebound.cli._quick import answer
from rolebound.stores import SQLiteStore
from tests.agents.test_dialects import event as dialects_event

TOOLS = {
    "claude": (("Read", "file_path"), ("Write", "file_path"), "Bash"),
    "codex": (("view_image", "path"), ("apply_patch", "command"), "Bash"),
    "gemini": (("read_file", "file_path"), ("write_file", "file_path"), "run_shell_command"),
    "copilot": (("Read", "path"), ("Write", "path"), "Bash"),
    "cursor": (("Read", "file_path"), ("Write", "file_path"), "Shell"),
    "opencode": (("read", "filePath"), ("write", "filePath"), "bash"),
    "pi": (("read", "path"), ("write", "path"), "bash"),
}
"""Each agent's reader and writer, with the argument that names the file, and its shell."""
_LONG_AGO = 10**9


class BothPaths:
    def __init__(self, project, agent="claude", *, hook=None, flags=()):
        self.project, self.agent = project, agent
        self._words = ("hook", hook or agent, *flags)

    def event(self, kind, action=None, subject=None, **fields):
        """`action` is "read", "write", "run", or a tool's own name."""
        tool, arguments = action, subject
        reader, writer, shell = TOOLS[self.agent]
        if action == "run":
            tool, arguments = shell, {"command": subject}
        elif action in ("read", "write"):
            tool, name = reader if action == "read" else writer
            arguments = {name: f"*** Add File: {subject}" if tool == "apply_patch" else subject}
        shape = "codex" if self.agent == "claude" else self.agent  # The two send the same.
        return dialects_event(shape, kind, self.project.folder, tool, arguments, **fields)

    def call(self, action, subject, kind="before_tool", **fields):
        return self.event(kind, action, subject, **fields)

    def prompt(self, text="Go on.", **fields):
        return self.send(self.event("prompt", prompt=text, **fields))

    def send(self, event):
        """The answer, as the client would get it."""
        return {} if self.is_quick(event) else self.in_full(event)

    def in_full(self, event):
        with patch.object(answer, "answer_quickly", return_value=False):
            return json.loads(self._hook(event).out.splitlines()[-1])

    def is_quick(self, event):
        """Whether the quick path lets it through. If so, the full path must do just the same."""
        before = self._put_back(self._files())
        with patch("rolebound.cli._dispatch.dispatch", return_value=99):
            quick = self._hook(event)
        traces = self._traces()
        self._put_back(before)
        if quick.code == 99:
            assert (quick.out, traces) == ("", self._traces()), "it declined, and left a trace"
            return False
        with (
            patch.object(answer, "answer_quickly", return_value=False),
            patch("rolebound.cli.hook.grant"),
        ):
            assert self._hook(event) == quick, event
        assert self._traces() == traces, event
        return True

    def _hook(self, event):
        return self.project(*self._words, stdin=json.dumps(event).encode())

    def _files(self):
        """All that a hook may write, but for the journal and what git caches."""
        patterns = ("hook-sessions/*/*", "hooks/*", "watch-*/turns/*", "watch-*/record.json")
        home = self.project.folder / ".git/rolebound"
        return {file: file.read_bytes() for pattern in patterns for file in home.glob(pattern)}

    def _put_back(self, files):
        for file in self._files().keys() - files.keys():
            file.unlink()
        for file, content in files.items():
            file.write_bytes(content)
            if file.parent.name == "turns":
                os.utime(file, (_LONG_AGO, _LONG_AGO))
            elif file.name == "idle-since":
                file.write_text(repr(float(_LONG_AGO)))
        return files

    def _traces(self):
        files = {
            file: (
                float(content) > _LONG_AGO if file.name == "idle-since" else content,
                file.parent.name == "turns" and file.stat().st_mtime > _LONG_AGO,
            )
            for file, content in self._files().items()
        }
        database = self.project.folder / ".git/rolebound/runs.db"
        return files, SQLiteStore(database).runs() if database.exists() else []
