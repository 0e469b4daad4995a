"""Mocha 4 and later, which loads our reporter from NODE_OPTIONS."""

from __future__ import annotations

from functools import partial

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT
from rolebound.runners.node import MISSING_NAME, preload

RUNNER = Runner(
    name="mocha",
    command=r"\b_?mocha\b",
    ask=partial(preload, "mocha.cjs"),
    test_files="*.test.* *.spec.*",
    settings="**/.mocharc* **/mocha.opts",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
