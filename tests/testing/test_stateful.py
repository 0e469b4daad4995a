import pytest

pytest.importorskip("hypothesis")

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import invariant, run_state_machine_as_test

from rolebound import guard, roles
from rolebound.testing import RoleMachine, simulate
from tests.testing.publisher import Submit, publisher


def play(machine, examples):
    quick = settings(
        max_examples=examples,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=quick)


def machine_for(role, **options):
    class Machine(RoleMachine):
        def start(self):
            return simulate(role, files={"post.md": "Hello"}, **options)

    return Machine


@pytest.mark.parametrize("examples", [5, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("role", ["mission_worker", "builder"])
def test_the_coding_roles_survive_careless_play(role, examples):
    def tests(files):
        return {"tests/test_new.py::test_new": "words" not in files["post.md"]}

    play(machine_for(getattr(roles, role), dirty={"mine.txt": "x"}, tests=tests), examples)


def test_play_goes_deep_enough_to_break_an_invariant_of_ones_own():
    class NeverPublished(machine_for(publisher)):
        @invariant()
        def unpublished(self):
            assert self.sim.status != "complete", "It was published."

    with pytest.raises(AssertionError, match="It was published"):
        play(NeverPublished, 300)


def test_a_guard_that_crashes_on_some_input_is_found():
    @guard
    def second_word_is_short(run, action):
        return len(action.title.split()[1]) < 10

    with pytest.raises(AssertionError, match=r"crashed.*IndexError"):
        play(machine_for(publisher.with_guard(Submit, second_word_is_short)), 50)


def test_a_report_that_crashes_is_found():
    role = publisher.derive(reports=[lambda context: [context.run.taken(Submit)[0]]])
    with pytest.raises(AssertionError, match="A report crashed"):
        play(machine_for(role), 5)
