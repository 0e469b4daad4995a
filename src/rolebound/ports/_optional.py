"""What an adapter may also do. Each is optional by itself, so each has its own protocol."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Protocol, TypeGuard, TypeVar

from rolebound.ports._trees import Lineage, Origin, Saved


class SupportsHolder(Protocol):
    """Without this, the claim is taken to be that of the run which asks."""

    def holder(self) -> str | None:
        """The run that has the claim, if any."""


class SupportsLineage(Protocol):
    """Without this, every commit since the start is the worker's."""

    def lineage(self, origin: Origin, head: str | None) -> Lineage:
        """Whose the commits from the run's start up to `head` are."""


class SupportsRefs(Protocol):
    """Without this, a check's cached result outlives the move of a branch or tag that it names."""

    def refs(self) -> Mapping[str, str]:
        """The object that each branch and tag names."""


class SupportsSizes(Protocol):
    """Without this, a changed file is read whole."""

    def sizes(self, tree: str, paths: Iterable[str]) -> Mapping[str, int]:
        """Measure files without reading them.

        Args:
            tree: The tree's id.
            paths: The files to measure.

        Returns:
            The size in bytes of those that the tree has.
        """


class SupportsWithoutContent(Protocol):
    """Without this, every file of a tree is taken to be restorable."""

    def without_content(self, tree: str, paths: Iterable[str]) -> Collection[str]:
        """Those of the paths that the tree only watches, and that cannot be saved or restored."""


class SupportsSaveFile(Protocol):
    """Without this, the workspace keeps no file that is outside its trees."""

    def save_file(self, name: str, data: bytes, mode: int, label: str) -> Saved:
        """Keep one file's bytes and mode. `name` is its absolute path, anywhere."""


class SupportsOnlyCopies(Protocol):
    """Without this, pruning cannot ask the workspace what would be lost."""

    def only_copies(self, run_id: str) -> Sequence[str]:
        """The paths that `forget` would lose a version of."""


class SupportsWithheld(Protocol):
    """An ability of an `Executor`. Without it, no missing variable is named in a refusal."""

    def withheld(self) -> Collection[str]:
        """The names of the host's variables that commands are not given, and may need."""


class SupportsRewritten(Protocol):
    """An ability of a `Checkout`. Without it, a check that rewrites what it checks goes unseen."""

    def rewritten(self) -> Mapping[str, bytes | None]:
        """What commands have done to the files since the checkout was made.

        What `put` wrote counts as the original, and what `take` deleted as never there.

        Returns:
            By its path from `folder`, the content of each file that was changed, or was created
            and is not ignored; None for one that was deleted. The content is empty for a file
            that is too large to read, or is one of too many.
        """


_Ability = TypeVar("_Ability")


def supports(workspace: object, ability: Callable[..., _Ability]) -> TypeGuard[_Ability]:
    """Whether a workspace has the methods of one of the `Supports` protocols.

    From Python 3.12, `isinstance` would miss those that a wrapper forwards with `__getattr__`.

    Args:
        workspace: Any workspace.
        ability: The protocol, such as `SupportsSizes`.

    Returns:
        Whether it has them all. If so, a type checker lets them be called.
    """
    methods = (name for name in vars(ability) if not name.startswith("_"))
    return all(callable(getattr(workspace, name, None)) for name in methods)
