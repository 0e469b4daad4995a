"""Pyright, and basedpyright."""

from rolebound.runners import Runner
from rolebound.runners.languages.python import PYTHON

RUNNER = Runner(
    name="pyright",
    command=r"(?<![\w.-])(?:based)?pyright(?![\w.-])",
    lints=True,
    settings="**/pyrightconfig*.json **/.basedpyright/",
    languages=PYTHON,
    suppression=r"""(?x) \#\s*pyright:\s* (?:
        ignore\b (?: \s*\[ ([^\]\n]*) \] )?
        | (?P<file> (?= .* \b(?: basic | standard | false | none | warning | information )\b ) )
          ([^\#\r\n]+)
    )""",
    mute="# type: ignore",
)
