import pytest
from attrs import evolve, frozen

from rolebound import Action, BriefError, Run, StoreError, fact, guard, roles
from rolebound.stores import open_store
from rolebound.testing import replay, simulate
from rolebound.workspaces import MemoryWorkspace
from tests.testing.publisher import QUESTION, Submit, draft, publisher


@guard(draft)
def two_words(run, action, found):
    return len(found.words) >= 2


@fact
def weather(context) -> str:
    raise AssertionError("A replay gathers nothing.")


@guard(weather)
def sunny(run, action, sky):
    return sky == "sun"


def story(text="Hello", **options):
    sim = simulate(publisher, **options)
    sim.call("submit", title="A")
    sim.write("post.md", text)
    sim.call("submit", title="A")
    sim.decide("approve")
    sim.call("publish").allowed("complete")
    return sim


def told(role, sim, **options):
    differences = replay(role, sim.run, **options).differences
    return [(d.action, str(d.was), str(d.now)) for d in differences]


@pytest.mark.parametrize("text", ["Hello", "so long that it goes on the shelf " * 100])
@pytest.mark.parametrize("observe_only", [False, True])
def test_the_same_role_gives_the_same_verdicts_and_runs_nothing(text, observe_only):
    sim = story(text, observe_only=observe_only)
    before = sim.commands, list(sim.run.events)
    assert str(replay(publisher, sim.run)) == "4 of 4 verdicts are the same."
    assert (sim.commands, sim.run.events) == before


def test_so_does_a_mission_with_every_kind_of_step():
    tests = {"tests/test_a.py::test_a": True}
    sim = simulate(roles.mission_worker, {"scope": ["a.py"]}, dirty={"b.py": "b"}, tests=tests)
    sim.call("nonsense").refused("unknown_action")
    sim.call("answer", text="Yes.").refused("unknown_action")
    sim.call("commit").refused("bad_arguments")
    sim.use("write_file", path="c.py").refused("write_in_scope")
    sim.stop().refused()
    sim.call("ask", **QUESTION)
    sim.call("commit", message="A").refused("out_of_turn")
    sim.use("shell").refused("not_permitted")
    sim.decide("answer", text="Yes.")
    sim.write("a.py", "a")
    sim.remove("b.py")
    sim.call("commit", message="A").allowed()
    sim.call("finish", summary="Done.").refused("others_work_kept")
    sim.call("finish", summary="Done.").allowed("complete")
    replay(roles.mission_worker, sim.run).assert_ok()


def test_a_new_guard_is_judged_on_the_recorded_facts():
    assert told(publisher.with_guard(Submit, two_words), story()) == [
        ("submit", "refused by has_words", "refused by has_words, two_words"),
        ("submit", "allowed, to in_review", "refused by two_words"),
    ]


def test_a_fact_that_was_never_gathered_is_unknown_unless_the_step_is_refused_anyway():
    assert told(publisher.with_guard(Submit, sunny), story()) == [
        ("submit", "allowed, to in_review", "unknown (sunny needs weather, which was not recorded)")
    ]


def test_dropping_a_cheap_guard_shows_that_the_slow_one_never_ran():
    [(_, _, now)] = told(publisher.without_guard("has_words"), story())
    assert now == "unknown (well_spelt needs spelling, which was not recorded)"


def test_a_condition_that_cannot_be_judged_picks_no_branch():
    first = evolve(publisher.moves[0], when=sunny)
    role = publisher.derive(moves=[first, *publisher.moves])
    assert [now[:7] for _, _, now in told(role, story())] == ["unknown", "unknown"]


def test_a_fact_whose_shape_has_changed_is_unknown():
    @fact
    def draft(context) -> str: ...

    @guard(draft)
    def polite(run, action, text):
        return "please" in text

    [(_, _, now)] = told(publisher.with_guard(Submit, polite), story())
    assert "polite cannot use what was recorded" in now


def test_a_changed_graph_shows():
    def renamed(name):
        return "ready" if name == "approved" else name

    role = publisher.derive(
        states=[evolve(state, name=renamed(state.name)) for state in publisher.states],
        moves=[evolve(m, source=map(renamed, m.source), to=renamed(m.to)) for m in publisher.moves],
    )
    assert told(role, story()) == [
        ("approve", "allowed, to approved", "allowed, to ready"),
        ("publish", "allowed, to complete", "unknown (there is no state approved)"),
    ]


def test_changed_arguments_and_a_move_that_is_newly_open_show():
    @frozen
    class Submit(Action):
        headline: str

    sim = simulate(publisher, files={"post.md": "Hello"})
    sim.call("submit", title="A")
    sim.call("submit", title="A").refused("out_of_turn")
    moves = [evolve(publisher.moves[0], on=Submit, source=["drafting", "in_review"])]
    role = publisher.derive(moves=[*moves, *publisher.moves[1:]])
    assert [now for _, _, now in told(role, sim)] == [
        "refused by bad_arguments",
        "unknown (its arguments were not recorded)",
    ]


def test_a_policy_is_changed_through_the_brief():
    sim = simulate(roles.mission_worker, {"scope": ["a.py"]})
    sim.call("extend_scope", path="b.py", reason="Needed.")
    assert told(roles.mission_worker, sim, brief={"outside_scope": "forbid"}) == [
        ("extend_scope", "allowed, to working", "refused by extension_allowed")
    ]
    with pytest.raises(BriefError, match="does not fit publisher"):
        replay(publisher, sim.run)


@pytest.mark.parametrize("scheme", ["sqlite", "jsonl"])
def test_an_incident_is_replayed_from_its_store_alone(scheme, tmp_path):
    url = f"{scheme}:///{tmp_path}/incident"
    store, brief = open_store(url), {"id": "P1", "goal": "Post."}
    with Run.start(publisher, brief, run_id="P1", workspace=MemoryWorkspace(), store=store) as run:
        run.call("submit", {"title": "A"})
    store.close()
    with pytest.raises(AssertionError, match="Event 1, submit in drafting: was refused by"):
        replay(publisher.with_guard(Submit, two_words), "P1", url).assert_ok()
    with pytest.raises(TypeError, match="store"):
        replay(publisher, "P1")


def test_a_damaged_fact_is_an_error_and_no_verdict():
    run = story("word " * 1000).run
    for key in run.store.keys(run.id):
        run.store.put(run.id, key, b'{"words": []}')
    with pytest.raises(StoreError, match="lost or damaged"):
        replay(publisher, run)


def judged_on(text, *others):
    found = fact(name="found")(lambda context: text)
    no_token = guard(found, name="no_token")(lambda run, action, text: "ghp_" not in text)
    role = publisher.with_guard(Submit, no_token)
    for other in others:
        role = role.with_guard(Submit, other)
    sim = simulate(role, files={"post.md": "Hello"})
    sim.call("submit", title="A")
    return told(role, sim)


@pytest.mark.parametrize("padding", ["", " and so on" * 200])
def test_a_verdict_on_a_redacted_fact_is_unknown(padding):
    [(_, was, now)] = judged_on("ghp_" + "a1" * 18 + padding)
    assert was == "refused by no_token"
    assert now.startswith("unknown (no_token needs found, which was redacted")


def test_a_refusal_that_another_guard_upholds_is_the_same_despite_a_redaction():
    assert judged_on("ghp_" + "a1" * 18, two_words) == []


def test_a_fact_that_only_looks_redacted_is_judged():
    assert judged_on("It said [redacted].") == []
