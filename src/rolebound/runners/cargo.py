"""`cargo test`. A shim has cargo start each test binary through a runner that records it."""

from __future__ import annotations

from rolebound.runners import Request, Runner, _libtest, _shims
from rolebound.runners.languages.rust import RUST


def ask(request: Request) -> None:
    if any(path.endswith(".rs") for path in request.files):
        _shims.install(request, "cargo", "cargo-test", "cargo-rustc")


RUNNER = Runner(
    name="cargo",
    command=r"(?i)\bcargo[)}]?( \+\S+)?( -\S+)* t(est)?\b",
    ask=ask,
    read=lambda response: _libtest.read(response, "test"),
    test_files="**/tests/ **/tests.rs *_tests.rs *_test.rs *.snap **/proptest-regressions/",
    settings="**/.cargo/config **/.cargo/config.toml",
    languages=RUST,
    # No such path, type, value, macro, method, field or variant.
    missing_name=r"error\[E0(405|412|422|425|432|433|531|559|560|583|599|609)\]|cannot find macro",
)
