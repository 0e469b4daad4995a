"""Test a role as you would a function: no model, no git, no disk."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy
from rolebound.testing._audit import audit
from rolebound.testing._exploration import explore
from rolebound.testing._graph import Attempt
from rolebound.testing._promises import never, only_through
from rolebound.testing._replay import replay
from rolebound.testing._simulation import Simulation, simulate
from rolebound.testing._step import Step

if TYPE_CHECKING:
    from rolebound.testing._coverage import coverage, mutate
    from rolebound.testing._stateful import RoleMachine as RoleMachine

__getattr__ = lazy(
    __name__,
    {
        **dict.fromkeys(["coverage", "mutate"], "._coverage"),
        "RoleMachine": "._stateful",  # It needs the hypothesis extra, so `import *` leaves it out.
    },
)

__all__ = [  # noqa: RUF022
    "simulate", "Simulation", "Step",
    "explore", "never", "only_through", "Attempt",
    "coverage", "mutate", "replay", "audit",
]  # fmt: skip
