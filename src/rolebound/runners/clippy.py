"""Clippy, and the warnings of rustc that are denied."""

from rolebound.runners import Runner
from rolebound.runners.languages.rust import RUST

RUNNER = Runner(
    name="clippy",
    command=r"\bcargo(?:\s+[+-]\S+)*[\s-]+clippy\b",
    lints=True,
    settings="**/clippy.toml **/.clippy.toml **/rustfmt.toml **/.rustfmt.toml **/.cargo/config*",
    languages=RUST,
    suppression=r"""(?x) \#\s* (?P<file>!)? \s*\[\s* (?:
        (?: cfg_attr\s*\( [^\]]*? ,\s* )? (?: allow | expect ) \s*\( ([\w\s:,]*?)
            (?: reason\s*=\s* "(?:[^"\\]|\\[\s\S])*" [\s,]* )? \) [^\]]*
        | cfg\s*\(\s* not\s*\(\s* clippy \s*\)\s*\)
        | rustfmt::skip
    ) \s*\]""",
    mute="#![allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery)]",
)
