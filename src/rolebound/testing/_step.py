"""A simulated step, and what a test can expect of it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from attrs import frozen

from rolebound._core.guards import UNJUDGED
from rolebound._core.replies import Reply
from rolebound._engine.host_news import Outcome

if TYPE_CHECKING:
    from rolebound.testing._simulation import Simulation

_ACCIDENTS = frozenset({"unknown_action", "bad_arguments", "busy", "effect_failed", UNJUDGED})


@frozen(repr=False)
class Step(Reply):
    """A reply, and the state that it left the run in. A failed expectation shows the path.

    Attributes:
        state: The state after the step.
    """

    state: str = ""
    _simulation: Simulation | None = None
    _length: int = 0
    _ticket: str | None = None

    @property
    def codes(self) -> set[str]:
        """The codes of the reasons for a refusal."""
        return {reason.code for reason in self.unmet}

    def allowed(self, to: str | None = None) -> Step:
        """Expect that the step was allowed.

        Args:
            to: The state that the run must have come to, if it matters.

        Returns:
            This step.

        Raises:
            AssertionError: It was refused, or led elsewhere.
        """
        __tracebackhide__ = True
        if not self.ok:
            self._fail("to be allowed")
        if to not in (None, self.state):
            self._fail(f"to lead to {to}")
        return self

    def refused(self, *codes: str) -> Step:
        """Expect that the step was refused.

        Args:
            *codes: Exactly the codes to expect. With none, any will do but a typo's or a crash's,
                which would pass a test by accident.

        Returns:
            This step.

        Raises:
            AssertionError: It was allowed, or refused for other reasons.
        """
        __tracebackhide__ = True
        if codes and self.codes != set(codes):
            self._fail(f"to be refused by {', '.join(sorted(codes))}")
        if not codes and (self.ok or self.codes & _ACCIDENTS):
            self._fail("to be refused by the role's rules")
        return self

    def returns(self, result: object = None) -> Step:
        """Expect that the host's tool was allowed, and have it return something.

        Args:
            result: What it returns. The role says whether that is a failure.

        Returns:
            The step as it stands after the result.

        Raises:
            AssertionError: The call was refused.
        """
        __tracebackhide__ = True
        return self._ends(result, "returned")

    def raises(self, error: BaseException | None = None) -> Step:
        """Expect that the host's tool was allowed, and have it give no result.

        Args:
            error: What it raises. The default is a `TimeoutError`.

        Returns:
            The step as it stands afterwards.

        Raises:
            AssertionError: The call was refused.
        """
        __tracebackhide__ = True
        return self._ends(error or TimeoutError(), "raised")

    def _ends(self, result: object, outcome: Outcome) -> Step:
        __tracebackhide__ = True
        self.allowed()
        if self._simulation is None or self._ticket is None:
            self._fail("to be a call of a host's tool")
        self._simulation.run.end_call(self._ticket, result, outcome)
        return self._simulation._step(self, self._ticket)

    def __repr__(self) -> str:
        outcome = "allowed" if self.ok else f"refused by {', '.join(sorted(self.codes))}"
        return f"<{outcome}, in {self.state}>"

    def _fail(self, expected: str) -> NoReturn:
        __tracebackhide__ = True
        path = self._simulation._describe_path(self._length) if self._simulation else ""
        raise AssertionError(
            f"Expected this step {expected}, but it was {repr(self)[1:-1]}.\n\n"
            f"{path}\n\nThe reply:\n{self.text}"
        )
