"""What a host can replace: where files live, how commands run, and where the journal is kept.

Adapters raise `WorkspaceError`, `ExecutorError` and `StoreError`, with the cause attached.
`rolebound.testing` has a contract suite for each port.
"""

from rolebound.ports._executor import Command, Executor, Outcome
from rolebound.ports._optional import SupportsHolder as SupportsHolder
from rolebound.ports._optional import SupportsLineage as SupportsLineage
from rolebound.ports._optional import SupportsOnlyCopies as SupportsOnlyCopies
from rolebound.ports._optional import SupportsRefs as SupportsRefs
from rolebound.ports._optional import SupportsRewritten as SupportsRewritten
from rolebound.ports._optional import SupportsSaveFile as SupportsSaveFile
from rolebound.ports._optional import SupportsSizes as SupportsSizes
from rolebound.ports._optional import SupportsWithheld as SupportsWithheld
from rolebound.ports._optional import SupportsWithoutContent as SupportsWithoutContent
from rolebound.ports._optional import supports as supports
from rolebound.ports._store import Entry, RunInfo, Store
from rolebound.ports._trees import Change, Commit, Origin, Saved, Snapshot
from rolebound.ports._trees import Lineage as Lineage
from rolebound.ports._workspace import Checkout, Workspace
from rolebound.ports._workspace import Lifecycle as Lifecycle
from rolebound.ports._workspace import Locator as Locator

# What is not listed here is for the library's own use.
__all__ = [  # noqa: RUF022
    "Store", "Entry", "RunInfo",
    "Executor", "Command", "Outcome",
    "Workspace", "Checkout", "Snapshot", "Origin", "Saved", "Change", "Commit",
]  # fmt: skip
