"""Mocha."""

from __future__ import annotations

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT
from rolebound.runners.node import MISSING_NAME

RUNNER = Runner(
    name="mocha",
    command=r"\b_?mocha\b",
    test_files="*.test.* *.spec.*",
    settings="**/.mocharc* **/mocha.opts",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
