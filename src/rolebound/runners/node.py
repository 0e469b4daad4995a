"""`node --test`, which loads our reporter from NODE_OPTIONS."""

from __future__ import annotations

import json

from rolebound.runners import Request, Runner, reporters
from rolebound.runners.languages.javascript import JAVASCRIPT

MISSING_NAME = (
    r"(?m)^ReferenceError\b|is not a (function|constructor)|Cannot find (module|package)"
    r"|does not provide an export named|has no exported member"
)


def ask(request: Request) -> None:
    preload = request.put("node_test.cjs", reporters.source("node_test.cjs"))
    request.append("NODE_OPTIONS", f"--require {json.dumps(preload, ensure_ascii=False)}")


RUNNER = Runner(
    name="node",
    command=r"--test\b",
    ask=ask,
    test_files="*.test.* *.spec.* **/__fixtures__/",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
