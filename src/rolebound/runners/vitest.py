"""Vitest 1 and later, which loads our reporter from NODE_OPTIONS."""

from __future__ import annotations

from functools import partial

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT
from rolebound.runners.node import MISSING_NAME, preload

RUNNER = Runner(
    name="vitest",
    command=r"\bvitest\b",
    ask=partial(preload, "vitest.cjs"),
    test_files="*.test.* *.spec.* *.test-d.* *.spec-d.* *.snap **/__snapshots__/ **/__mocks__/",
    settings="**/vitest.*.* **/vitest-setup.* **/vite.config.* **/setupTests.*",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
