"""`node --test`, which loads our reporter from NODE_OPTIONS."""

from __future__ import annotations

import json
from functools import partial

from rolebound.runners import Request, Runner, reporters
from rolebound.runners.languages.javascript import JAVASCRIPT

MISSING_NAME = (
    r"(?m)^ReferenceError\b|is not a (function|constructor)|Cannot find (module|package)"
    r"|does not provide an export named|Failed to (load url|resolve import)"
    r"|\bTS(2304|2305|2307|2339|2551|2554|2724)\b"  # The same, as ts-jest and ts-node say it.
)


def preload(reporter: str, request: Request) -> None:
    """Have every Node.js process of the check load one of our reporters."""
    request.put("node/report.cjs", reporters.source("report.cjs"))
    path = request.put(f"node/{reporter}", reporters.source(reporter))
    request.append("NODE_OPTIONS", f"--require {json.dumps(path, ensure_ascii=False)}")


RUNNER = Runner(
    name="node",
    command=r"--test\b",
    ask=partial(preload, "node_test.cjs"),
    test_files="*.test.* *.spec.* **/__fixtures__/",
    languages=JAVASCRIPT,
    missing_name=MISSING_NAME,
)
