import pytest

from rolebound import guard
from rolebound.testing import coverage, explore, mutate, simulate
from tests.testing.publisher import Submit, publisher

POST = {"post.md": "Hello"}


def refuses_an_empty_post():
    simulate(publisher).call("submit", title="A").refused("has_words")


def asserts_nothing_of_spelling():
    simulate(publisher, files=POST, commands={"spell": 1}).call("submit", title="A")


def test_coverage_lists_what_was_not_reached():
    with coverage(publisher) as reached:
        refuses_an_empty_post()
        simulate(publisher, files=POST).call("submit", title="A")
    asserts_nothing_of_spelling()
    assert not reached.ok
    assert str(reached).startswith("publisher: 1 of 11 moves and 3 of 8 guard outcomes")
    assert {"never refused: well_spelt", "never taken: approved --publish--> complete"} <= {
        *reached.missed
    }
    assert not any("has_words" in line or "submit" in line for line in reached.missed)


def test_exploring_dry_runs_crashes_and_other_roles_earn_nothing():
    @guard
    def crashes(run, action):
        return 1 / 0

    role = publisher.with_guard(Submit, crashes)
    with coverage(role) as reached:
        explore(role)
        simulate(publisher, files=POST).run.dry_run("submit", {"title": "A"})
        simulate(role, files=POST).call("submit", title="A")
        simulate(publisher.derive(name="other"), files=POST).call("submit", title="A")
    assert (reached.taken, reached.refused) == (set(), set())


def test_a_guard_survives_unless_a_test_fails_without_it():
    mutation = mutate(publisher, [asserts_nothing_of_spelling, refuses_an_empty_post])
    assert mutation.noticed_by["has_words"] == "refuses_an_empty_post"
    assert mutation.survivors == ["well_spelt", "as_approved", "names_an_open_request"]
    with pytest.raises(AssertionError, match="no test misses: well_spelt"):
        mutation.assert_ok()
    refuses_an_empty_post()


def test_a_test_that_fails_when_run_twice_proves_nothing():
    once = [None]

    def runs_once():
        asserts_nothing_of_spelling()
        once.pop()

    assert "well_spelt" in mutate(publisher, [runs_once]).survivors


def test_a_failure_of_pytests_own_counts():
    def expects_an_error():
        with pytest.raises(AssertionError):
            simulate(publisher).call("submit", title="A").allowed()

    assert "has_words" not in mutate(publisher, [expects_an_error]).survivors


def test_a_test_that_fails_already_is_an_error():
    with pytest.raises(ZeroDivisionError):
        mutate(publisher, [lambda: 1 / 0])
