"""Test a role as you would a function: no model, no git, no disk."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy
from rolebound.testing.simulation import Simulation, Step, simulate

if TYPE_CHECKING:
    from rolebound.testing.contracts import ExecutorContract, StoreContract, WorkspaceContract

# These need pytest.
__getattr__ = lazy(
    __name__,
    dict.fromkeys(["ExecutorContract", "StoreContract", "WorkspaceContract"], ".contracts"),
)

__all__ = [  # noqa: RUF022
    "simulate", "Simulation", "Step",
    "ExecutorContract", "StoreContract", "WorkspaceContract",
]  # fmt: skip
