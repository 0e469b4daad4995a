"""Test a role as you would a function: no model, no git, no disk."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy
from rolebound.testing.exploration import explore
from rolebound.testing.graph import Attempt
from rolebound.testing.promises import never, only_through
from rolebound.testing.replaying import replay
from rolebound.testing.simulation import Simulation, Step, simulate

if TYPE_CHECKING:
    from rolebound.testing.measuring import coverage, mutate
    from rolebound.testing.stateful import RoleMachine as RoleMachine

__getattr__ = lazy(
    __name__,
    {
        **dict.fromkeys(["coverage", "mutate"], ".measuring"),
        "RoleMachine": ".stateful",  # It needs the hypothesis extra, so `import *` leaves it out.
    },
)

__all__ = [  # noqa: RUF022
    "simulate", "Simulation", "Step",
    "explore", "never", "only_through", "Attempt",
    "coverage", "mutate", "replay",
]  # fmt: skip
