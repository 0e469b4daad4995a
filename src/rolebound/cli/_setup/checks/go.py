"""Go's checks, which are the same in every module."""

from collections.abc import Iterator

from rolebound.cli._setup.checks.folder import Folder, Found, Guess

MANIFESTS = ("go.mod",)


def find(folder: Folder) -> Iterator[Guess]:
    yield Found("go test ./...", runs_tests=True)
    yield Found("go vet ./...")
