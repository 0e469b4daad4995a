import pytest

from tests.support.toy import ANSWER, QUESTION, codes, section, start


@pytest.mark.parametrize("missing", QUESTION)
def test_a_question_needs_its_place_choice_consequence_and_options(missing):
    reply = start().call("ask", {key: QUESTION[key] for key in QUESTION if key != missing})
    assert f"{missing} is missing" in reply.text


def test_only_a_named_coordinators_answer_resumes_the_run():
    with start() as run:
        run.call("ask", QUESTION)
        assert not run.call("answer", ANSWER)
        assert not run.decide("answer", {"text": "Short."})
        assert not run.decide("answer", ANSWER | {"by": " "})
        assert codes(run.decide("grant", {"by": "editor"})) == ["names_an_open_request"]
        assert run.status == "waiting"
        assert "editor answered: Short." in run.decide("answer", ANSWER).text
        assert run.state == "writing"
        assert "editor answered: Short." in run.briefing()
    assert "Long or short?" in section(run.handoff, "Decisions")


def test_with_two_questions_open_an_answer_names_one_and_the_run_waits_for_both():
    run = start()
    run.call("ask", QUESTION)
    run.call("ask", QUESTION | {"choice": "Serif?"})
    assert codes(run.decide("answer", ANSWER)) == ["names_an_open_request"]
    assert codes(run.decide("answer", ANSWER | {"id": "q9"})) == ["names_an_open_request"]
    run.decide("answer", ANSWER | {"id": "q1"})
    assert (run.status, [request.action.choice for request in run.requests]) == (
        "waiting",
        ["Serif?"],
    )
    run.decide("answer", ANSWER)
    assert run.state == "writing"


def test_giving_up_while_waiting_hands_the_question_on():
    run = start()
    run.call("ask", QUESTION)
    run.call("give_up", {"status": "blocked", "reason": "Nobody answers."})
    assert (run.status, run.requests) == ("blocked", ())
    assert "Long or short?" in section(run.handoff, "Open requests")


def test_the_handoff_that_is_rewritten_at_each_move_stops_growing():
    run, sizes = start(), []
    for _ in range(2):
        for _ in range(30):
            run.call("ask", QUESTION)
            run.decide("answer", ANSWER)
        sizes.append(len(section(run.handoff, "Decisions").splitlines()))
    run.abort("Enough.")
    assert [*sizes, len(section(run.handoff, "Decisions").splitlines())] == [20, 20, 60]
