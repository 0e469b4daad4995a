"""A team's own policy on top of the mission worker, and its tests. Run it with pytest."""

from rolebound import Unmet, guard, roles
from rolebound.facts import changes
from rolebound.testing import explore, mutate, only_through, replay, simulate


@guard(changes)
def changelog_updated(run, action, changed):
    """A change to shop/ comes with a line in CHANGELOG.md."""
    in_shop = any(path.startswith("shop/") for path in changed.paths)
    if in_shop and "CHANGELOG.md" not in changed.paths:
        yield Unmet("CHANGELOG.md is unchanged.", "Add a line to it, and commit.")


worker = roles.mission_worker.with_guard("finish", changelog_updated)


def committed_fix(role, code="def total(x): return round(x, 2)"):
    sim = simulate(
        role,
        files={"shop/price.py": "def total(x): return x"},
        tests=lambda files: {"tests/test_price.py::test_total": "round" in files["shop/price.py"]},
    )
    sim.write("shop/price.py", code)
    sim.call("commit", message="Round the total").allowed()
    return sim


def test_a_change_to_the_shop_needs_a_changelog_line():
    sim = committed_fix(worker)
    sim.call("finish", summary="Rounded.").refused("changelog_updated")

    sim.write("CHANGELOG.md", "- Totals are rounded.")
    sim.call("commit", message="Note the change").allowed()
    sim.call("finish", summary="Rounded.").allowed("complete")


def test_a_changelog_line_does_not_excuse_a_red_test():
    sim = committed_fix(worker, code="def total(x): return 0")
    sim.write("CHANGELOG.md", "- Totals are rounded.")
    sim.call("commit", message="Note the change").allowed()
    sim.call("finish", summary="Rounded.").refused("checks_pass")


def test_there_is_no_way_round_the_guard():
    explore(worker, only_through("complete", changelog_updated)).assert_ok()


def test_the_policy_would_have_caught_a_run_from_before_it():
    earlier = committed_fix(roles.mission_worker)
    earlier.call("finish", summary="Rounded.").allowed("complete")

    [difference] = replay(worker, earlier.run).differences
    assert difference.now.refused_by == {"changelog_updated"}


def test_the_guard_cannot_be_dropped_unnoticed():
    mutation = mutate(worker, [test_a_change_to_the_shop_needs_a_changelog_line])
    assert "changelog_updated" not in mutation.survivors
