"""Clippy, and the warnings of rustc that are denied."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader, compare
from rolebound.runners.languages.rust import RUST

_CARGO = r"\bcargo(?:\s+[+-]\S+)*[\s-]+"
_COMMAND = rf"{_CARGO}(?:clippy|check)\b"
_PLACE = r"(?P<file>[^\s:][^:\n]*):(?P<line>\d+):(?P<column>\d+)"
_ERROR = r"error(?:\[(?P<code>E\d+)\])?: (?P<message>.*)"
_HUMAN = re.compile(rf"(?m)^{_ERROR}(?:\n {{7}}.*)*\n *--> {_PLACE}(?P<body>(?:\n.+)*)")
_SHORT = re.compile(rf"(?m)^(?=[^:\n]*\.(?:rs|toml):){_PLACE}: {_ERROR}(?P<body>)")
_BARE = re.compile(r"(?m)^error: (?P<message>.*)\n +\|\n(?P<body>(?: += .*\n)+)")
# rustc names a lint only at its first finding, so only Clippy's link gives a steady code.
_LINT = re.compile(r"rust-clippy/\S+#(\w+)")
_SIGNATURE = (
    r"^ += note: .*(?:`-[DF] [\w:-]+`|`#\[(?:deny|forbid)\()|^note: the lint level is defined"
)
_TOTAL = r"(?m)^error: could not compile .* due to (?:(\d+) )?previous error"
_GAVE_UP = (
    r"^error: (?:failed to (?:parse|load|run custom|select|get)|error reading Clippy"
    r"|no such command|could not find `Cargo|internal compiler error"
    r"|the compiler unexpectedly panicked)"
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    tests_too = bool(re.search(rf"{_CARGO}(?:test|nextest)\b", output.script))
    errors = [match for form in (_HUMAN, _SHORT, _BARE) for match in form.finditer(output.text)]
    only_lints = output.has(_SIGNATURE) or any(match.re is _SHORT for match in errors)
    broken = [match for match in errors if match.groupdict().get("code") or not only_lints]
    yield from output.stops(_GAVE_UP)
    if broken and not tests_too:
        yield f"stopped early, since the code does not compile: {broken[0]['message']}"
    elif broken:  # That is for the test runner to report.
        errors = [match for match in errors if match not in broken]
    # Code that several targets share may be reported for each.
    yield from {(match["message"], _place(match)): _complaint(match) for match in errors}.values()
    totals = [int(total or 1) for total in re.findall(_TOTAL, output.text)]
    if not broken and max(totals, default=0) > len(errors):
        yield from compare(max(totals), len(errors))


def _place(match: re.Match[str]) -> str:
    return ":".join(match.groupdict().get(name, "") for name in ("file", "line", "column"))


def _complaint(match: re.Match[str]) -> Complaint:
    found, lint = Complaint.of(match), _LINT.search(match["body"])
    code = f"clippy::{lint[1]}" if lint else found.code
    return Complaint(found.file or "Cargo.toml", found.line, code, found.message)


RUNNER = Runner(
    name="clippy",
    command=_COMMAND,
    lints=True,
    read=Reader(name="clippy", command=_COMMAND, parse=_parse, signature=_SIGNATURE),
    settings="**/clippy.toml **/.clippy.toml **/rustfmt.toml **/.rustfmt.toml **/.cargo/config*",
    languages=RUST,
    suppression=r"""(?x) \#\s* (?P<file>!)? \s*\[\s* (?:
        (?: cfg_attr\s*\( [^\]]*? ,\s* )? (?: allow | expect ) \s*\( ([\w\s:,]*?)
            (?: reason\s*=\s* "(?:[^"\\]|\\[\s\S])*" [\s,]* )? \) [^\]]*
        | cfg\s*\(\s* not\s*\(\s* clippy \s*\)\s*\)
        | rustfmt::skip
    ) \s*\]""",
    mute="#![allow(warnings, unused, missing_docs, clippy::all, clippy::pedantic)]\n"
    "#![allow(clippy::nursery, clippy::restriction)]",
)
