"""Follow a page of the manual as its reader would: `python pages.py PAGE`, in a scratch folder.

The page's code blocks are taken in order.

- A block with `title="PATH"` is saved as that file.
- `python` blocks share one namespace, and every function that they define must get called.
- An `sh` block must succeed. Later blocks keep its folder and its shell functions.
- In a `console` block, each command after `$ ` must print the lines below it.
- A `text` block that follows a `python` or `sh` block is what that one must print.

In expected output, `...` stands for any text.
"""

import ast
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from markdown_it import MarkdownIt

ON_THE_CHECKOUT = re.compile(r"^(scripts/|\.ci/)|\bbenchmarks[./]", re.MULTILINE)


class Block(NamedTuple):
    language: str
    title: str
    text: str
    line: int
    output: str | None = None

    @property
    def is_followed(self):
        """Whether following the page runs it. test_docs.py accounts for each of the others."""
        if self.language == "sh" and ON_THE_CHECKOUT.search(self.text):
            return False
        return bool(self.title) or self.language in ("python", "sh", "console")


def blocks(page):
    found = []
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type != "fence":
            continue
        language, title = re.fullmatch(r'(\w*)(?: title="(.+)")?', token.info).groups("")
        if language == "text" and not title and found and _may_have_output(found[-1]):
            found[-1] = found[-1]._replace(output=token.content)
        else:
            found.append(Block(language, title, token.content, token.map[0] + 1))
    return found


def _may_have_output(block):
    prints = block.language in ("python", "sh") and block.is_followed and not block.title
    return prints and block.output is None


def matches(expected, printed):
    def tidy(text):
        return "\n".join(line.rstrip() for line in text.strip().splitlines())

    pattern = ".*".join(map(re.escape, tidy(expected).split("...")))
    return re.fullmatch(pattern, tidy(printed), re.DOTALL) is not None


class Reader:
    def __init__(self, page, shell_state):
        self.page, self.shell_state = page, shell_state
        self.uncalled = set()
        self.module = sys.modules["page"] = ModuleType("page")
        self.module.note_call = self.uncalled.discard

    def follow(self):
        for block in blocks(self.page):
            if block.is_followed:
                self.take(block)
        if self.uncalled:
            sys.exit(f"{self.page}: never called: {sorted(self.uncalled)}")

    def take(self, block):
        if block.title:
            Path(block.title).parent.mkdir(parents=True, exist_ok=True)
            Path(block.title).write_text(block.text, encoding="utf-8")
        elif block.language == "console":
            for exchange in re.split(r"(?m)^\$ ", block.text)[1:]:
                command, _, expected = exchange.partition("\n")
                self.expect(block, expected, self.shell(command).stdout)
        elif block.language == "sh":
            done = self.shell(block.text)
            if done.returncode:
                sys.exit(f"{self.page}:{block.line}: exit code {done.returncode}\n{done.stdout}")
            self.expect(block, block.output, done.stdout)
        else:
            self.expect(block, block.output, self.python(block))

    def expect(self, block, expected, printed):
        if expected is not None and not matches(expected, printed):
            sys.exit(f"{self.page}:{block.line}: the page shows\n{expected}\nbut got\n{printed}")

    def shell(self, script):
        functions, folder = self.shell_state / "functions", self.shell_state / "folder"
        functions.touch()
        keep = f"declare -f >{shlex.quote(str(functions))}; pwd >{shlex.quote(str(folder))}"
        lines = [functions.read_text(), f"trap {shlex.quote(keep)} EXIT", script]
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", "\n".join(lines)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        os.chdir(folder.read_text().strip())
        return done

    def python(self, block):
        tree = ast.increment_lineno(ast.parse(block.text), block.line)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                name = f"{node.name}, on line {node.lineno}"
                self.uncalled.add(name)
                after_docstring = 1 if ast.get_docstring(node) else 0
                node.body.insert(after_docstring, ast.parse(f"note_call({name!r})").body[0])
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(tree, str(self.page), "exec"), vars(self.module))
        return printed.getvalue()


if __name__ == "__main__":
    sys.path[0] = ""  # As in a Python prompt, the page's own files can be imported.
    with tempfile.TemporaryDirectory() as state:
        Reader(Path(sys.argv[1]), Path(state)).follow()
