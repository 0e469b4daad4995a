"""flake8. Pylint's comments and settings are here too, though its findings are not read."""

from rolebound.runners import Runner
from rolebound.runners.languages.python import PYTHON

RUNNER = Runner(
    name="flake8",
    command=r"(?<![\w.-])flake8(?![\w.-])",
    lints=True,
    settings="**/.flake8 **/.pycodestyle **/.pylintrc* **/pylintrc **/pylintrc.toml",
    languages=PYTHON,
    suppression=r"""(?xi) \#\s* (?:
        (?P<file> flake8\s*[:=]\s* )? noqa (?: \s*:\s* ((?:[A-Z]+\d+[,\ ]*)+) )?
        | pylint\s*:\s* (?: skip-file | disable[\w-]* (?: \s*=\s* ([\w,\ -]+) )? )
    )""",
    mute="# flake8: noqa",
)
