"""A Makefile's own targets for checking."""

import re
from collections.abc import Iterator

from rolebound.cli._setup.checks.folder import Folder, Found, Guess


def find(folder: Folder) -> Iterator[Guess]:
    text = folder.text("GNUmakefile") or folder.text("makefile") or folder.text("Makefile")
    rules = re.findall(r"(?m)^([\w. -]+):(?!:?=)", text)
    targets = {target for rule in rules for target in rule.split()}
    if target := next((name for name in ("test", "check", "tests") if name in targets), None):
        yield Found(f"make {target}", runs_tests=True)
