"""`ruff check` and `ruff format --check`."""

from rolebound.runners import Runner
from rolebound.runners.languages.python import PYTHON

RUNNER = Runner(
    name="ruff",
    command=r"(?<![\w.-])ruff(?:@\S+)?\s+(?!format\b(?!.*--(?:check|diff))|--version)",
    lints=True,
    settings="**/ruff.toml **/.ruff.toml **/.ignore **/.isort.cfg",
    languages=PYTHON,
    suppression=r"""(?x) \#\s* (?:
        (?: (?P<file> ruff\s*:\s* (?: (?i:noqa) | file-ignore ) | isort:\s*skip_file )
          | (?P<range> ruff\s*:\s*disable | (?:fmt|isort):\s*off | yapf:\s*disable )
          | ruff\s*:\s* (?: ignore | isort:\s*(?:skip_file|skip|off) )
          | (?:fmt|isort):\s*skip
        )\b
        (?: \s*\[ ([^\]\n]*) \] | \s*:\s* ((?:[A-Z]+\d+[,\ ]*)+) )?
    )""",
    mute="# ruff: noqa\n# fmt: off",
)
