import attrs
import pytest
from attrs import frozen

from rolebound import (
    Action,
    BriefError,
    Move,
    Role,
    RoleError,
    Signal,
    State,
    define,
    fact,
    guard,
    roles,
)
from rolebound._core.actions import GiveUp
from tests.support.toy import DONE, Submit, codes, draft, has_text, start, writer

SUBMIT = Move("writing", Submit, "complete")


@frozen
class Skip(Action):
    """Skip ahead."""


@frozen
class Ping(Signal):
    pass


@frozen
class Upload(Action):
    data: bytes


class Undecorated(Action):
    text: str


@guard
def never(run, action):
    return False


@fact(slow=True)
def verdict(context):
    return True


def twin(name):
    @guard(name=name)
    def has_text(run, action):
        return True

    return has_text


MISTAKES = {
    "unknown state": (
        {"moves": [Move("writing", Submit, "compelte")]},
        r'writing --submit--> compelte: there is no state "compelte". Did you mean "complete"\?',
    ),
    "unreachable state": (
        {"states": ["writing", "attic"], "moves": [SUBMIT, Move("attic", Submit, "complete")]},
        'No move leads to "attic"',
    ),
    "dead end": (
        {"states": ["writing", State("pit")], "moves": [Move("writing", Skip, "pit")]},
        '"pit" is a dead end',
    ),
    "dead end beside a good path": (
        {"states": ["writing", "pit"], "moves": [SUBMIT, Move("writing", Skip, "pit")]},
        '"pit" is a dead end',
    ),
    "ambiguous moves": ({"moves": [SUBMIT, Move("writing", Submit)]}, "is ambiguous"),
    "one condition twice": (
        {"moves": [attrs.evolve(SUBMIT, when=never), Move("writing", Submit, when=never)]},
        "is ambiguous",
    ),
    "guarded giving up": (
        {"moves": [SUBMIT, Move("writing", GiveUp, "failed", guards=[never])]},
        '"writing" cannot give up',
    ),
    "move out of an end": ({"moves": [SUBMIT, Move("complete", Skip, "writing")]}, "ends the run"),
    "state twice": ({"states": ["writing", "writing"]}, 'two states named "writing"'),
    "starts ended": ({"states": [State("done", status="complete"), "writing"]}, "must be live"),
    "unknown access": ({"states": [State("writing", permits={"fly"})]}, 'permits "fly"'),
    "plain function as guard": (
        {"moves": [Move("writing", Submit, "complete", guards=[len])]},
        "Mark it with @guard",
    ),
    "plain function as effect": (
        {"moves": [Move("writing", Submit, "complete", effect=len)]},
        "needs @effect",
    ),
    "name in place of a class": ({"moves": [Move("writing", "submit", "complete")]}, "subclass"),
    "request by name": ({"moves": [Move("writing", "ask", "complete", opens=True)]}, "subclass"),
    "no attrs class": ({"moves": [Move("writing", Undecorated, "complete")]}, "@attrs.frozen"),
    "field with no JSON form": ({"moves": [Move("writing", Upload, "complete")]}, "no JSON form"),
    "two guards of one name": (
        {"moves": [Move("writing", Submit, "complete", guards=[twin("same"), twin("same")])]},
        'Two different guards are named "same"',
    ),
    "signal with no move": ({"moves": [SUBMIT, Move("writing", Skip, then=Ping)]}, "sends Ping"),
    "misspelt default": ({"defaults": {"outside_scop": "ask"}}, 'Did you mean "outside_scope"'),
    "unknown policy": ({"defaults": {"outside_scope": "maybe"}}, "'report' or 'ask' or 'forbid'"),
    "plain function as wind-up": ({"wind_up": len}, "needs @effect"),
    "slow tool guard": ({"tool_guards": [guard(verdict)(lambda r, a, v: v)]}, "no slow fact"),
}


@pytest.mark.parametrize(("fields", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_reported_when_the_role_is_built(fields, message):
    with pytest.raises(RoleError, match=message):
        define("writer", **{"states": ["writing"], "moves": [SUBMIT]} | fields)


def test_a_bare_role_must_let_every_live_state_give_up():
    with pytest.raises(RoleError, match='"writing" cannot give up'):
        Role(
            name="bare",
            states=[State("writing"), State("complete", status="complete")],
            moves=[SUBMIT],
        )


def test_a_guard_must_take_the_facts_that_it_declares():
    with pytest.raises(RoleError, match=r"must take the arguments \(run, action, draft\)"):
        guard(draft)(lambda run, action: True)
    with pytest.raises(RoleError, match="@fact"):
        guard(draft, "draft")(lambda run, action, a, b: True)


def test_a_role_is_frozen_and_compiled_once():
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        writer.name = "other"
    with pytest.raises(TypeError):
        writer.defaults["outside_scope"] = "ask"
    assert start().role.machine is start().role.machine


def test_the_machine_has_no_unguarded_way_into_a_state():
    assert set(writer.machine.open_in("writing")) <= set(writer.triggers)
    assert codes(start().call("to_complete")) == ["unknown_action"]


def test_the_first_move_whose_condition_holds_is_chosen():
    short = guard(lambda run, action: len(action.summary) < 5)
    role = define(
        "writer",
        states=["writing", "polishing"],
        moves=[
            Move("writing", Submit, "polishing", when=short),
            Move(("writing", "polishing"), Submit, "complete"),
        ],
    )
    brief, full = start(role), start(role)
    brief.call("submit", {"summary": "Hm."})
    full.call("submit", DONE)
    assert (brief.state, full.state) == ("polishing", "complete")


def test_a_refused_branch_does_not_fall_through_to_the_next():
    always = guard(lambda run, action: True)
    moves = [Move("writing", Submit, when=always, guards=[never]), SUBMIT]
    run = start(define("writer", states=["writing"], moves=moves))
    assert codes(run.call("submit", DONE)) == ["never"]


def test_a_condition_that_crashes_opens_no_other_branch():
    moves = [Move("writing", Submit, when=guard(lambda run, action: 1 / 0)), SUBMIT]
    run = start(define("writer", states=["writing"], moves=moves))
    assert codes(run.call("submit", DONE)) == ["not_judged"]
    assert run.status == "running"


def test_deriving_leaves_the_original_as_it_was():
    before = writer.outline
    strict, lax = writer.with_guard("submit", never), writer.without_guard(has_text)
    assert codes(start(strict).call("submit", DONE)) == ["never", "has_text"]
    assert start(lax).call("submit", DONE).ok
    assert writer.with_budget(steps=3).budget.steps == 3
    assert writer.with_defaults(outside_scope="ask").defaults["outside_scope"] == "ask"
    assert (writer.outline, writer.budget.steps) == (before, None)
    assert writer.defaults["outside_scope"] == "report"


def test_an_added_state_gets_the_shared_exits():
    role = writer.without_guard("has_text").with_state(
        State("proofing"), Move("proofing", Skip, "complete"), before="complete"
    )
    run = start(role)
    run.call("submit", DONE)
    assert run.state == "proofing"
    assert run.call("give_up", {"status": "blocked", "reason": "No proofs."}).ok


def test_a_state_added_before_the_end_lets_no_later_edit_through():
    sign_off = Move("proofing", Skip, "complete")
    run = start(writer.with_state(State("proofing"), sign_off, before="complete"))
    run.workspace.write("src/draft.txt", "text")
    run.call("submit", DONE)
    run.workspace.write("src/draft.txt", "")
    assert codes(run.call("skip")) == ["as_it_was_judged"]
    run.workspace.write("src/draft.txt", "text")
    assert run.call("skip").ok


def test_deriving_from_a_name_that_is_not_there_is_an_error():
    with pytest.raises(RoleError, match='Did you mean "has_text"'):
        writer.without_guard("has_txt")
    with pytest.raises(RoleError, match='Did you mean "submit"'):
        writer.with_guard("sumbit", never)


def test_a_role_with_no_files_says_so():
    with pytest.raises(BriefError, match="reads no files"):
        writer.read_brief(".")


@pytest.mark.parametrize("name", roles.__all__)
def test_a_built_in_role_offers_only_the_workers_tools_with_valid_schemas(name):
    import jsonschema

    role = getattr(roles, name)
    assert {"ask", "give_up"} <= {tool.name for tool in role.tools()}
    for tool in role.tools():
        assert role.triggers[tool.name].party == "worker"
        assert tool.description
        jsonschema.Draft202012Validator.check_schema(tool.schema)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: writer.with_budget(step=3), 'Did you mean "steps"'),
        (lambda: writer.with_budget(steps="3"), "steps must be a whole number"),
        (lambda: writer.with_state(State("review"), before="compleet"), 'Did you mean "complete"'),
        (lambda: State("review", status="done"), "Use one of: running"),
    ],
)
def test_a_mistake_in_deriving_a_role_is_named_with_its_fix(build, message):
    with pytest.raises(RoleError, match=message):
        build()
