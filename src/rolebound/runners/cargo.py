"""`cargo test`."""

from rolebound.runners import Runner
from rolebound.runners.languages.rust import RUST

RUNNER = Runner(name="cargo", command=r"\bcargo test\b", languages=RUST)
