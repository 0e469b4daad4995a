"""Vitest."""

from __future__ import annotations

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT
from rolebound.runners.node import MISSING_NAME

RUNNER = Runner(
    name="vitest",
    command=r"\bvitest\b",
    test_files="*.test.* *.spec.* *.test-d.* *.spec-d.* *.snap **/__snapshots__/ **/__mocks__/",
    settings="**/vitest.*.* **/vitest-setup.* **/vite.config.* **/setupTests.*",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
