"""Rust's checks: Cargo's tests, and clippy where it is configured."""

import shutil
from collections.abc import Iterator

from rolebound.cli._setup.checks.folder import Folder, Found, Guess, LeftOut

MANIFESTS = ("Cargo.toml",)


def find(folder: Folder) -> Iterator[Guess]:
    workspace = folder.table("Cargo.toml", "workspace")
    # Left to itself, Cargo tests only the root's own package.
    members = " --workspace" if workspace and "default-members" not in workspace else ""
    yield Found(f"cargo test{members}", runs_tests=True)

    lints = folder.table("Cargo.toml", "lints") | folder.table("Cargo.toml", "workspace", "lints")
    if "clippy" in lints or folder.has("clippy.toml", ".clippy.toml"):
        if shutil.which("cargo-clippy"):
            yield Found(f"cargo clippy{members} --all-targets")
        else:
            yield LeftOut("clippy is configured, but not installed.")
