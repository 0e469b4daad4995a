"""Just enough reading of JavaScript, Rust, Java, Go and their kin to find a block's end."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
      | (?P<text>r\#+".*?"\#+|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`
          |(?<![&<\w])'(?:\\.|[^'\\\n])*'
          |(?<=[(,=:])[ ]?/(?![/*])(?:\\.|\[[^\]\n]*\]|[^/\\\n\[])+/)""",
    re.DOTALL | re.VERBOSE,
)


class Braces:
    def __init__(self, text: str) -> None:
        self.text = text
        self.code = _TOKEN.sub(_blank, text)
        """The text at the same offsets, with comments blanked and strings emptied."""
        self._ends: dict[int, int] = {}
        opened: list[int] = []
        for bracket in re.finditer(r"[(){}]", self.code):
            if bracket[0] in "({":
                opened.append(bracket.start())
            elif opened:
                self._ends[opened.pop()] = bracket.end()

    def end(self, opening: int) -> int:
        """Just past the bracket that closes the one at this offset."""
        return self._ends.get(opening, len(self.text))


def _blank(token: re.Match[str]) -> str:
    size = len(token[0])
    return " " * size if token["comment"] else f'"{" " * (size - 2)}"'
