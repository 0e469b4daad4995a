"""What the checks' command lines, and the scripts that they run, say about the project's files.

This only chooses which files to put back. What happened is still judged from results.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from rolebound.ports import Workspace
from rolebound.runners._registry import installed
from rolebound.testproof.gate.command_lines import SimpleCommand, simple_commands
from rolebound.testproof.gate.file_names import is_program
from rolebound.testproof.gate.recipes import IMPLIED, RECIPES, invoked
from rolebound.testproof.gate.references import read_small

TOOLING = re.compile(
    r"(?i)(?<![a-z])(run)?(test|check(?!out|sum|point)|specs?\b|verif|validat|lint|smoke|e2e|ci\b)|(^|/)scripts?/"
)
_STARTS = re.compile(
    r"|[;&|(\n]|\d+|\.|source|exec|env|time|then|do|run|include|pipefail|-m|-p"
    r"|(.*/)?((ba|da|z)?sh|python[\d.]*|PYTHON|node|tsx|ruby|perl|php)"
)
_CONFIGURES = re.compile(r"-c|--config(-file)?|--rcfile")
_SHELL = re.compile(r"(\.(sh|bash)|(^|/)[^./]+)$")
_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|node|tsx|ts-node|ruby|perl|php|bun|deno|run)")
_LOADS = re.compile(r"-r|-p|--(require|import|loader|(test-)?reporter|[\w-]*[sS]etup[\w-]*)")
_DOCUMENT = re.compile(r"\.(md|rst|txt)$")
_COMPARES = ("diff", "cmp", "comm")


class Scripts:
    def __init__(self, workspace: Workspace, tree: str, commands: Sequence[str]) -> None:
        self._workspace, self._tree = workspace, tree
        self._files = set(workspace.files(tree))
        self._texts: list[str] = []
        self.paths: set[str] = set()
        """The scripts and settings that do the checking. A file that is only an operand is not."""
        self.words: set[str] = set()
        """Every word of the commands and their shell scripts, as a path."""
        self.programs: dict[str, set[str]] = {}
        """The source files that are run for their exit code, each with its arguments."""
        self.judged: set[str] = set()
        """The source files that are run for their output, which something else judges."""
        self.loaded: set[str] = set()
        """The source files that a tool is told to load first."""
        self.samples: set[str] = set()
        """What a program is given in order to judge its output, and what that is compared with."""
        self.operands: set[str] = set()
        """Every file that a command names."""
        self._written: set[str] = set()
        self._asked: set[str] = set()
        self._recipes: set[str] = set()
        self._contents: dict[str, str] = {}
        for command in commands:
            # A script whose output is piped on is not the judge, and may be what is judged.
            self._follow(command, "", is_judge=not re.search(r"(?<!\|)\|(?!\|)|\$\(", command))
        # A Makefile or a manifest also has jobs other than the checks. One may call the other.
        for path in sorted(self._recipes) * 2:
            script = invoked(path, self._read(path), self._asked)
            self._note_commands(script, posixpath.dirname(path))

    @property
    def text(self) -> str:
        """The commands, and the scripts that they run."""
        return "\n".join(self._texts)

    def _follow(self, text: str, folder: str, *, is_judge: bool, is_shell: bool = True) -> None:
        self._texts.append(text)
        words = re.findall(r"[\w./+-]+|[;&|(\n]", text)
        # A Makefile or a manifest also names files for jobs other than the checks.
        self.words.update(map(posixpath.normpath, words if is_shell else ()))
        if is_shell:
            self._note_commands(text, folder)
        for path, before in self._named(words, folder):
            if path in self.paths:
                continue
            is_shell_script = bool(_SHELL.search(path)) and not RECIPES.search(path)
            if RECIPES.search(path) or (_CONFIGURES.fullmatch(before) and not is_shell_script):
                self.paths.add(path)
            elif _STARTS.fullmatch(before) or path.endswith(".sh"):
                judges = is_judge and is_shell_script and _STARTS.fullmatch(before)
                if judges or self._is_for_checking(path):
                    self.paths.add(path)
            if path in self.paths and (is_shell_script or RECIPES.search(path)):
                home, script = posixpath.dirname(path), self._read(path)
                self._follow(script, home, is_judge=False, is_shell=is_shell_script)
            if RECIPES.search(path):
                self._recipes.add(path)

    def _is_for_checking(self, path: str) -> bool:
        if _DOCUMENT.search(path):
            return False
        return bool(TOOLING.search(path)) or _starts_tests(self._read(path))

    def _note_commands(self, script: str, folder: str) -> None:
        homes = {"", folder}
        for command in simple_commands(script):
            self._asked.update(command.words)
            if command.words[0] == "cd":
                homes.update(posixpath.join(folder, word) for word in command.words[1:])
            self._written.update(p for word in command.written for p in self._find(word, homes))
            self._note_command(command, homes)

    def _note_command(self, command: SimpleCommand, homes: Collection[str]) -> None:
        words = command.words
        files = {path for word in words for path in self._find(word, homes)}
        self.operands |= files
        for option, word in pairwise(words):
            if _LOADS.fullmatch(option):
                self.loaded.update(filter(is_program, self._find(word, homes, as_module=True)))
        data = {path for path in files - self._written if not is_program(path)}
        # Of two files that are both the project's, either may be the one that is checked.
        if not set(words).isdisjoint(_COMPARES) and len(files - self._written) == 1:
            self.samples |= data
        for program in self._programs(words, homes):
            if command.is_judged:
                self.judged.add(program)
                self.samples |= data
            else:
                arguments = {*map(posixpath.normpath, words), *files} - {program}
                self.programs.setdefault(program, set()).update(arguments)

    def _programs(self, words: Sequence[str], homes: Collection[str]) -> set[str]:
        """The source file that a command runs, if it runs one."""
        is_next = True
        for before, word in pairwise(("", *words)):
            if word.startswith("-") or before in ("-W", "-X") or _LOADS.fullmatch(before):
                continue
            found = self._find(word, homes, as_module=before == "-m" or "node" in before)
            if is_next and (found := set(filter(is_program, found))):
                return {path for path in found if not _SHELL.search(path)}
            is_next = bool(_INTERPRETER.fullmatch(word))
        return set()

    def _find(self, word: str, homes: Collection[str], *, as_module: bool = False) -> set[str]:
        spellings = [word.lstrip("@")]
        if as_module:
            spellings += [word + end for end in (".js", ".ts", ".rb")]
            spellings += [word.replace(".", "/") + end for end in (".py", "/__main__.py")]
        return self._files & {
            posixpath.normpath(posixpath.join(h, s)) for h in homes for s in spellings
        }

    def _named(self, words: Sequence[str], folder: str) -> Iterator[tuple[str, str]]:
        """Each file that a word stands for, with the word that comes before it, options aside."""
        homes = {"", folder, *(b for a, b in pairwise(words) if a in ("cd", "-C"))}
        before = ""
        for word in words:
            spellings = [word.lstrip("/"), *IMPLIED.get(word, ())]
            if before in ("-m", "-p"):
                spellings += [word.replace(".", "/") + end for end in (".py", "/__main__.py")]
            paths = {posixpath.normpath(posixpath.join(h, s)) for h in homes for s in spellings}
            yield from ((path, before) for path in sorted(paths & self._files))
            if not word.startswith("-") or _STARTS.fullmatch(word) or _CONFIGURES.fullmatch(word):
                before = word

    def _read(self, path: str) -> str:
        if path not in self._contents:
            data = read_small(self._workspace, self._tree, [path]).get(path, b"")
            self._contents[path] = re.sub(r"(?m)^[ \t]*#.*", "", data.decode(errors="replace"))
        return self._contents[path]


def _starts_tests(text: str) -> bool:
    return any(re.search(runner.command, text) for runner in installed() if not runner.lints)
