"""mypy."""

from rolebound.runners import Runner
from rolebound.runners.languages.python import PYTHON

RUNNER = Runner(
    name="mypy",
    command=r"(?<![\w.-])d?mypy(?![\w.-])",
    lints=True,
    settings="**/mypy.ini **/.mypy.ini **/mypy-baseline.txt",
    languages=PYTHON,
    suppression=r"""(?x) \#\s* (?:
        type:\s*ignore\b (?: \s*\[ ([^\]\n]*) \] )?
        | (?P<file> mypy: ) (?= .* (?: ignore | allow(?<!disallow) | disable | no[-_] | (?i:false)
                                     | follow ) ) ([^\#\r\n]+)
    )""",
    mute="# mypy: ignore-errors",
)
