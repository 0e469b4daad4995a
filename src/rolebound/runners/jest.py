"""Jest 26 and later, which loads our reporter from NODE_OPTIONS."""

from __future__ import annotations

from functools import partial

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT
from rolebound.runners.node import MISSING_NAME, preload

RUNNER = Runner(
    name="jest",
    command=r"\bjest\b|\b(react-scripts|craco) test\b",
    ask=partial(preload, "jest.cjs"),
    test_files="*.test.* *.spec.* *.snap **/__tests__/ **/__snapshots__/ **/__mocks__/",
    settings="**/jest.config.* **/jest.*.config.* **/jest.setup.* **/jest-setup.* **/setupTests.*",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
