"""What the checks' command lines, and the scripts that they run, say about the project's files.

This only chooses which files to put back. What happened is still judged from results.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rolebound.ports import Workspace

TOOLING = re.compile(
    r"(?i)(?<![a-z])(run)?(test|check|specs?\b|verif|validat|lint|smoke|e2e|ci\b)|(^|/)scripts?/"
)
_RUNNER = re.compile(
    r"\b(pytest|unittest|tox|nox|jest|vitest|mocha|(npm|yarn|cargo|go|make|mvn) test)\b|--test"
)
_STARTS = re.compile(
    r"|[;&|(\n]|\d+|\.|source|exec|env|time|then|do|run|include|pipefail|-m|-p"
    r"|(.*/)?((ba|da|z)?sh|python[\d.]*|PYTHON|node|tsx|ruby|perl|php)"
)
_CONFIGURES = re.compile(r"-c|--config(-file)?|--rcfile")
_SHELL = re.compile(r"(\.(sh|bash)|(^|/)[^./]+)$")
_RECIPES = re.compile(r"(?i)(makefile|\.mk|package\.json|tox\.(ini|toml))$")
_IMPLIED = {"make": ("GNUmakefile", "makefile", "Makefile"), "tox": ("tox.ini", "tox.toml")}
_IMPLIED |= dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",))


class Scripts:
    def __init__(self, workspace: Workspace, tree: str, commands: Sequence[str]) -> None:
        self._workspace, self._tree = workspace, tree
        self._files = set(workspace.files(tree))
        self._texts: list[str] = []
        self.paths: set[str] = set()
        """The scripts and settings that do the checking. A file that is only an operand is not."""
        self.words: set[str] = set()
        """Every word of the commands and their shell scripts, as a path."""
        for command in commands:
            # A script whose output is piped on is not the judge, and may be what is judged.
            self._follow(command, "", is_judge=not re.search(r"(?<!\|)\|(?!\|)|\$\(", command))

    @property
    def text(self) -> str:
        """The commands, and the scripts that they run."""
        return "\n".join(self._texts)

    def _follow(self, text: str, folder: str, *, is_judge: bool, is_shell: bool = True) -> None:
        self._texts.append(text)
        words = re.findall(r"[\w./+-]+|[;&|(\n]", text)
        # A Makefile or a manifest also names files for jobs other than the checks.
        self.words.update(map(posixpath.normpath, words if is_shell else ()))
        for path, before in self._named(words, folder):
            if path in self.paths:
                continue
            is_shell_script = bool(_SHELL.search(path)) and not _RECIPES.search(path)
            if _RECIPES.search(path) or (_CONFIGURES.fullmatch(before) and not is_shell_script):
                self.paths.add(path)
            elif _STARTS.fullmatch(before) or path.endswith(".sh"):
                judges = is_judge and is_shell_script and _STARTS.fullmatch(before)
                if judges or TOOLING.search(path) or _RUNNER.search(self._read(path)):
                    self.paths.add(path)
            if path in self.paths and (is_shell_script or _RECIPES.search(path)):
                home = posixpath.dirname(path)
                self._follow(self._read(path), home, is_judge=False, is_shell=is_shell_script)

    def _named(self, words: Sequence[str], folder: str) -> Iterator[tuple[str, str]]:
        """Each file that a word stands for, with the word that comes before it, options aside."""
        homes = {"", folder, *(b for a, b in pairwise(words) if a in ("cd", "-C"))}
        before = ""
        for word in words:
            spellings = [word.lstrip("/"), *_IMPLIED.get(word, ())]
            if before in ("-m", "-p"):
                spellings += [word.replace(".", "/") + end for end in (".py", "/__main__.py")]
            paths = {posixpath.normpath(posixpath.join(h, s)) for h in homes for s in spellings}
            yield from ((path, before) for path in sorted(paths & self._files))
            if not word.startswith("-") or _STARTS.fullmatch(word) or _CONFIGURES.fullmatch(word):
                before = word

    def _read(self, path: str) -> str:
        data = self._workspace.read(self._tree, [path]).get(path, b"")[: 1 << 18]
        return re.sub(r"(?m)^\s*#.*", "", data.decode(errors="replace"))
