"""`cargo nextest run`. Its tests have the same ids as under `cargo test`, whose shim it shares."""

from __future__ import annotations

from attrs import evolve

from rolebound.runners import _libtest, cargo

RUNNER = evolve(
    cargo.RUNNER,
    name="nextest",
    command=r"\bnextest r(un)?\b",
    ask=lambda request: None,
    read=lambda response: _libtest.read(response, "nextest"),
    settings=(*cargo.RUNNER.settings, "**/nextest.toml"),
)
