"""A derived role loses no safeguard by accident."""

import pytest
from attrs import evolve, frozen

from rolebound import Action, Move, RoleError, State, define, fact, facts, guard, roles
from rolebound.testing import explore
from tests.support.repos import make_repo
from tests.support.toy import (
    ANSWER,
    DONE,
    QUESTION,
    Submit,
    codes,
    has_text,
    role_with,
    start,
    writer,
)

SCOPE = ["in_scope", "others_work_kept", "others_work_untouched"]


@frozen
class Skip(Action):
    """Skip ahead."""


@frozen
class Sign(Action):
    """Sign it off."""


@fact(slow=True)
def slow_look(context):
    return True


@guard(slow_look)
def slow(run, action, found):
    return found


@guard
def is_trivial(run, action):
    return True


SIGN = Move("proofing", Sign, "complete")
DETOUR = Move("writing", Skip, "proofing")
proofed = writer.with_state(State("proofing"), SIGN, before="complete")


def guards_on(role, state, action):
    return [guard.name for guard in role.machine.table[state, action][0].guards]


def with_slow_submit(role):
    moves = [evolve(m, guards=[*m.guards, slow]) if m.on is Submit else m for m in role.moves]
    return role.derive(moves=moves)


@pytest.mark.parametrize(
    "role",
    [
        writer.with_guard(Submit, slow),
        proofed.with_guard(Submit, slow),
        with_slow_submit(writer),
        with_slow_submit(writer.with_guard(Submit, guard(slow_look)(lambda r, a, v: v))),
    ],
)
def test_a_slow_guard_is_followed_by_tree_steady(role):
    guards = guards_on(role, "writing", "submit")
    assert guards.index("tree_steady") == len(guards) - 1


def test_an_edit_during_an_added_slow_guard_voids_it(tmp_path):
    repo = tmp_path / "repo"
    make_repo(repo, {"src/old.txt": "old"})

    @fact(slow=True)
    def edits(context):
        (repo / "src/new.txt").write_text("late")
        return True

    role = role_with().with_guard(Submit, guard(edits)(lambda run, action, found: found))
    with start(role, repo=repo) as run:
        assert codes(run.call("submit", DONE)) == ["tree_steady"]


def test_the_order_of_deriving_makes_no_difference():
    assert writer.with_guard(Submit, slow).outline == role_with(has_text, slow).outline
    first = writer.with_guard(Submit, slow).with_state(State("proofing"), SIGN, before="complete")
    assert first.outline == proofed.with_guard(Submit, slow).outline == first.derive().outline


@pytest.mark.parametrize("name", ["tree_steady", "in_scope"])
def test_a_removed_safeguard_stays_removed(name):
    role = role_with(slow).without_guard(name).with_guard(Submit, has_text)
    assert name not in role.with_state(State("proofing"), SIGN, before="complete").guards
    assert name in role.with_guard(Submit, role_with(slow).guards[name]).guards


def test_an_unscoped_role_gains_none():
    moves = [Move("writing", Submit, "complete")]
    role = define("writer", states=["writing"], moves=moves, scoped=False)
    assert guards_on(role.with_guard(Submit, slow), "writing", "submit") == ["slow"]


def test_moves_that_are_written_afresh_are_safeguarded():
    moves = [evolve(m, guards=[]) if m.on in (Submit, Sign) else m for m in proofed.moves]
    role = proofed.derive(moves=moves)
    assert guards_on(role, "writing", "submit") == SCOPE
    assert guards_on(role, "proofing", "sign") == ["as_it_was_judged"]


def test_a_new_move_on_the_completing_action_gains_its_guards():
    role = writer.with_state(State("proofing"), DETOUR, Move("proofing", Submit, "complete"))
    assert guards_on(role, "proofing", "submit") == [*SCOPE, "has_text"]
    run = start(role)
    run.call("skip")
    assert codes(run.call("submit", DONE)) == ["has_text"]
    run.workspace.write("src/draft.txt", "text")
    assert run.call("submit", DONE).ok
    explore(role).assert_ok()


@pytest.mark.parametrize(
    ("role", "state", "moves", "before"),
    [
        (writer, State("proofing"), [DETOUR, SIGN], None),
        (writer, State("proofing"), [DETOUR, evolve(SIGN, guards=[is_trivial])], None),
        (writer, State("proofing"), [DETOUR, SIGN], "complete"),
        (writer, State("proofing"), [SIGN, Move("writing", Skip, "complete")], "complete"),
        (writer, State("done", status="complete"), [Move("writing", Skip, "done")], None),
        (proofed, State("b"), [Move("writing", Skip, "b"), Move("b", Skip, "proofing")], None),
    ],
)
def test_a_way_round_the_completing_guards_is_refused(role, state, moves, before):
    with pytest.raises(RoleError, match=r"complete without has_text\. Pass before="):
        role.with_state(state, *moves, before=before)


def test_so_it_is_in_a_built_in_role():
    with pytest.raises(RoleError, match="work_committed"):
        roles.mission_worker.with_state(State("proofing"), evolve(DETOUR, source="working"), SIGN)


def test_a_way_that_meets_the_guards_early_is_sealed():
    run = start(writer.with_state(State("proofing"), evolve(DETOUR, guards=[has_text]), SIGN))
    run.workspace.write("src/draft.txt", "text")
    run.call("skip")
    run.workspace.write("src/draft.txt", "")
    assert codes(run.call("sign")) == ["as_it_was_judged"]


def test_a_role_with_no_completing_guards_of_its_own_gains_only_the_scope():
    role = role_with().with_state(State("proofing"), DETOUR, SIGN)
    assert guards_on(role, "writing", "skip") == []
    assert guards_on(role, "proofing", "sign") == SCOPE


def test_another_outcome_keeps_guards_of_its_own():
    move = Move("writing", Skip, "needless", guards=[is_trivial])
    role = writer.with_state(State("needless", status="complete"), move)
    assert guards_on(role, "writing", "skip") == [*SCOPE, "is_trivial"]
    explore(role).assert_ok()


@pytest.mark.parametrize(("role", "to"), [(writer, "complete"), (proofed, "proofing")])
def test_explore_reports_a_way_that_skips_the_guards_of_another(role, to):
    [broken] = explore(role.derive(moves=[*role.moves, Move("writing", Skip, to)])).broken
    assert broken.why.startswith("It skips has_text, unlike writing --submit-->")
    assert [str(attempt) for attempt in broken.path] == [f"writing: skip -> {to}"]


def test_explore_takes_a_branch_or_another_guard_for_a_fair_alternative():
    moves = [
        Move("writing", Submit, "complete", when=is_trivial, guards=[has_text]),
        Move("writing", Submit, "complete"),
    ]
    explore(define("writer", states=["writing"], moves=moves)).assert_ok()
    other = Move("writing", Skip, "complete", guards=[is_trivial])
    explore(writer.derive(moves=[*writer.moves, other])).assert_ok()


def test_an_answer_does_not_renew_the_evidence_that_a_review_relies_on():
    looks = guard(facts.changes, name="looks")(lambda run, action, changed: True)
    run = start(proofed.with_guard("answer", looks))
    run.workspace.write("src/draft.txt", "text")
    assert run.call("submit", DONE).ok
    run.workspace.write("src/draft.txt", "")
    assert run.call("ask", QUESTION).ok
    assert run.decide("answer", ANSWER).ok
    assert codes(run.call("sign")) == ["as_it_was_judged"]
