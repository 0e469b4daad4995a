"""`explore` and its result: a role's promises checked on every path, with nothing run."""

from __future__ import annotations

from attrs import frozen

from rolebound._work.role import Role
from rolebound.testing._findings import Findings
from rolebound.testing._graph import Attempt, Graph
from rolebound.testing._promises import ON_TOOLS, SHARED, Promise


@frozen
class Counterexample:
    promise: str
    why: str
    path: tuple[Attempt, ...]

    def __str__(self) -> str:
        steps = [f"  {number}. {attempt}" for number, attempt in enumerate(self.path, 1)]
        return "\n".join([f"Broken: {self.promise}. {self.why}", *(steps or ["  At the start."])])


@frozen(repr=False)
class Exploration(Findings):
    role: str
    promises: tuple[str, ...]
    attempts: int
    """How many ways a step can go."""
    broken: tuple[Counterexample, ...]

    @property
    def ok(self) -> bool:
        return not self.broken

    def __str__(self) -> str:
        kept, made = len(self.promises) - len(self.broken), len(self.promises)
        headline = f"{self.role} keeps {kept} of {made} promises, over {self.attempts} attempts."
        return "\n".join([headline, *map(str, self.broken)])


def explore(role: Role, *promises: Promise) -> Exploration:
    """Walk every state, action and guard outcome, and check the shared promises and your own.

    No guard, fact or effect is called: each guard is taken to go both ways, and each effect to
    succeed and to fail. So this finds faults in the graph, and `simulate` those in the guards.

    These are the shared promises:

    - Giving up is always open, and every exit has a handoff.
    - A refused action never takes its move.
    - No action of the worker's does a coordinator's job, such as ending a wait. It may ask, and may
      withdraw to an earlier state.
    - Nothing is stuck: a run can complete from every live state, and each request has a ruling that
      settles it.
    - No way to complete has only some of the guards of another, unless it has a guard or a
      condition of its own.

    A position is the state, the state that asked the open question, and the signal that is due.
    Files, arguments, budgets and guards on the host's tools are left out. So a counterexample may
    need outcomes that cannot occur together, and a guard that always passes goes unseen.

    Args:
        role: The role to check.
        *promises: Your own, from `never` and `only_through`.

    Returns:
        The result, which is true if every promise is kept. Printing it shows the shortest path that
        breaks each of the others.

    Raises:
        RoleError: A promise names something that the role does not have.
    """
    graph, promises = (
        Graph(role),
        (*SHARED, *(ON_TOOLS if role._tool_rules.named else ()), *promises),
    )
    return Exploration(
        role.name,
        tuple(promise.name for promise in promises),
        sum(map(len, graph.attempts.values())),
        tuple(Counterexample(p.name, *breach) for p in promises if (breach := p.breach(graph))),
    )
