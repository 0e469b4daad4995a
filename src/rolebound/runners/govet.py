"""`go vet`. The comments and settings of the linters that wrap it are here too."""

from rolebound.runners import Runner
from rolebound.runners.languages.go import GO

RUNNER = Runner(
    name="govet",
    command=r"(?i)\bgo\)?\s+(?:-C\s+\S+\s+)?vet\b",
    lints=True,
    settings="**/.golangci.* **/staticcheck.conf **/revive.toml",
    languages=GO,
    suppression=r"""(?x) //\s* (?:
        nolint\b (?: : ([\w,-]+) )? | lint: (?: ignore | (?P<file>file-ignore) ) \ + ([\w,*]+)
    )""",
)
