"""A Hypothesis state machine that plays a careless worker and coordinator against any role."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from rolebound._core.actions import GiveUp
from rolebound._core.events import Moved
from rolebound._core.names import name_of
from rolebound._core.status import LIVE, Status
from rolebound._core.tools import schema_of
from rolebound._engine.run import Run
from rolebound.testing._simulation import Simulation
from rolebound.testing._step import Step

_WORDS = ("new.txt", "src/new.py", "tests/test_new.py", "q1", "q2", "Some words.")
_EXAMPLES = {
    "date": ("2024-02-29", "2030-01-01"),
    "date-time": ("2024-02-29T00:00:00", "2030-01-01T12:30:00"),
    "time": ("00:00:00", "12:30:00"),
    "decimal": ("0", "-1", "19.99"),
}
_PARTIES = ("worker", "coordinator")


class RoleMachine(RuleBasedStateMachine):
    """Subclass it with a `start`, and any rules and invariants of your own on `self.sim`.

    Arguments come from each action's schema. Text is random, or a path, or one of your `words`.

    It plays random edits, tool calls and decisions. It fails if a guard or a report crashes, an
    ended run moves, a handoff claims too much, the journal leads to another state, or the worker
    cannot give up at the end. Its `TestCase` is what pytest collects.
    """

    words: ClassVar[tuple[str, ...]] = ()
    """Text that your guards look for, in arguments or in files."""

    def start(self) -> Simulation:
        """Begin one example. Override it.

        Returns:
            A new simulation, from `simulate`.
        """
        raise NotImplementedError("Define start(self), returning simulate(your_role, ...).")

    def __init__(self) -> None:
        super().__init__()
        self.sim = self.start()
        self._paths = st.sampled_from(sorted({*self.sim.files, *_WORDS[:3]}))
        known = st.sampled_from([*self.words, *_WORDS])
        self._text = known | self._paths | st.text(max_size=20)
        self._ended: str | None = None

    @rule(data=st.data())
    def take_an_open_move(self, data: st.DataObject) -> None:
        self._send(data, self.sim.run.role.machine.open_in(self.sim.state))

    @rule(data=st.data())
    def try_any_move(self, data: st.DataObject) -> None:
        self._send(data, list(self.sim.run.role.triggers))

    @rule(data=st.data())
    def write_a_file(self, data: st.DataObject) -> None:
        self.sim.write(data.draw(self._paths), data.draw(self._text))

    @precondition(lambda self: bool(self.sim.files))
    @rule(data=st.data())
    def remove_a_file(self, data: st.DataObject) -> None:
        self.sim.remove(data.draw(st.sampled_from(sorted(self.sim.files))))

    @rule(data=st.data(), tool=st.sampled_from(["read_file", "write_file", "shell"]))
    def use_a_tool(self, data: st.DataObject, tool: str) -> None:
        _require_no_crash(self.sim.use(tool, path=data.draw(self._text)))

    @invariant()
    def an_ended_run_stays_ended(self) -> None:
        assert self._ended in (None, self.sim.state), f"It had ended as {self._ended}."
        self._ended = None if self.sim.status in LIVE else self.sim.state

    @invariant()
    def the_handoff_is_true(self) -> None:
        handoff, status = self.sim.handoff, self.sim.status
        assert handoff.provisional == (status in LIVE)
        assert handoff.status is not Status.COMPLETE or status is Status.COMPLETE
        text = "".join(handoff.files().values())
        assert "could not be observed" not in text, f"A report crashed:\n{text}"

    def teardown(self) -> None:
        sim, run = self.sim, self.sim.run
        note(str(sim))
        resumed = Run.resume(run.role, run.id, workspace=run.workspace, store=run.store)
        assert resumed.state == sim.state, f"Its journal leads to {resumed.state}."
        if sim.status in LIVE:
            sim.call(GiveUp("blocked", "The test is over.")).allowed()
            assert sim.handoff.status is Status.BLOCKED
            self.the_handoff_is_true()

    def _send(self, data: st.DataObject, names: list[str]) -> None:
        sim, triggers = self.sim, self.sim.run.role.triggers
        # Giving up would cut most runs short, so it is left for the end.
        names = [n for n in names if triggers[n].party in _PARTIES and n != name_of(GiveUp)]
        if not names:
            return
        name = data.draw(st.sampled_from(names))
        arguments = data.draw(_values(schema_of(triggers[name]), self._text))
        send: Callable[..., Step] = sim.call if triggers[name].party == "worker" else sim.decide
        before = len(sim.run.events)
        step = send(name, **arguments)
        _require_no_crash(step)
        moved = any(isinstance(e, Moved) and e.action == name for e in sim.run.events[before:])
        assert moved == step.ok, f"The reply and the journal disagree about {name}."


def _require_no_crash(step: Step) -> None:
    crashes = [reason.message for reason in step.unmet if reason.code == "not_judged"]
    assert not crashes, f"A guard or a fact crashed: {crashes[0]}"


def _values(schema: Mapping[str, Any], text: st.SearchStrategy[str]) -> st.SearchStrategy[Any]:
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "anyOf" in schema:
        return st.one_of([_values(member, text) for member in schema["anyOf"]])
    if "items" in schema:
        return st.lists(_values(schema["items"], text), min_size=1, max_size=3)
    if "properties" in schema:
        fields = {name: _values(part, text) for name, part in schema["properties"].items()}
        required = {name: fields.pop(name) for name in schema["required"]}
        return st.fixed_dictionaries(required, optional=fields)
    if "additionalProperties" in schema:
        return st.dictionaries(text, _values(schema["additionalProperties"], text), max_size=3)
    if examples := _EXAMPLES.get(schema.get("format", "decimal" * ("pattern" in schema))):
        return st.sampled_from(examples)
    scalars: dict[object, st.SearchStrategy[Any]] = {
        "boolean": st.booleans(),
        "integer": st.integers(-1, 100),
        "number": st.floats(-1, 100),
    }
    return scalars.get(schema.get("type"), text)
