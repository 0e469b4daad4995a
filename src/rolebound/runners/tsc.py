"""The TypeScript compiler."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader
from rolebound.runners.languages.javascript import JAVASCRIPT

_COMMAND = r"(?<![\w.-])(?:(?:vue-)?tsc|tsgo)(?![\w./-])"
_ENTRY = re.compile(
    r"(?m)^(?P<file>\S.*?)[(:](?P<line>\d+)[,:]\d+(?:\):| -) error (?P<code>TS\d+): (?P<message>.*)"
)
_SIGNATURE = r"^\S.*\d(?:\):| -) error TS\d+: "
_TOTAL = r"^Found (\d+) errors?(?: in \d+ files\.| in the same file, .*| in \S+:\d+)$"
# After an error of syntax or of configuration, tsc checks no types in any file.
_SYNTAX = (
    r"100[235]|101[012]|1068|1109|1110|112[4-8]|113[0-9]|114[0246]|116[01]|118[015]|138[12]"
    r"|143[4-9]|144[0-3]|1472|1700[28]|1701[45]"
)
_GAVE_UP = (
    rf"^error TS\d+: |^\S*[jt]sconfig\S*\.json\S*(?: -)? error TS|^\S.* error TS(?:{_SYNTAX}): "
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    yield from map(Complaint.of, _ENTRY.finditer(output.text))
    yield from output.stops(_GAVE_UP)
    yield from output.miscounted(_ENTRY, _TOTAL)


RUNNER = Runner(
    name="tsc",
    command=_COMMAND,
    lints=True,
    read=Reader(name="tsc", command=_COMMAND, parse=_parse, signature=_SIGNATURE),
    settings="**/tsconfig*.json **/jsconfig*.json",
    languages=JAVASCRIPT,
    suppression=r"""(?x) (?: //+ | /\* (?: (?: (?!\*/) [\s\S] ){0,2000}? \n )? [\ \t*]* ) \s*
        @ts- (?: ignore | expect-error | (?P<file> (?i:nocheck) ) )
    """,
    mute="// @ts-nocheck",
)
