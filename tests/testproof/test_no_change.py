"""A task that turns out to need no change."""

from tests.support.proof import FIX, SHOP, SUM, InMemory, edited, finish, refused, risks, working

GREEN = edited(SHOP, [FIX])


def test_the_brief_can_allow_it():
    with working(InMemory(GREEN), allow_no_change=True) as run:
        assert finish(run).ok
    assert "No file was changed, which the brief allowed." in risks(run)
    assert run.handoff.ran_checks
    assert not run.handoff.committed


def test_else_it_takes_the_coordinator():
    with working(InMemory(GREEN)) as run:
        reply = finish(run)
        assert list(refused(reply)) == ["made_a_change"]
        assert "allow_no_change" in reply.text
        assert not run.call("allow_no_change", {"by": "worker"}).ok
        assert run.decide("allow_no_change", {"by": "maintainer"}).ok
        assert finish(run).ok
    assert "No file was changed, which maintainer allowed." in risks(run)


def test_the_checks_must_still_pass():
    with working(InMemory(SHOP), allow_no_change=True) as run:
        assert refused(finish(run)) == {"checks_pass": [SUM]}
