"""Jest."""

from __future__ import annotations

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT
from rolebound.runners.node import MISSING_NAME

RUNNER = Runner(
    name="jest",
    command=r"\bjest\b|\b(react-scripts|craco) test\b",
    test_files="*.test.* *.spec.* *.snap **/__tests__/ **/__snapshots__/ **/__mocks__/",
    settings="**/jest.config.* **/jest.*.config.* **/jest.setup.* **/jest-setup.* **/setupTests.*",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
