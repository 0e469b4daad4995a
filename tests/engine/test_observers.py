"""The log, and the observers that a run is given when it is opened."""

import json
import logging
import sys

import pytest
import structlog

from rolebound import Conversations, Progress, Run, RunError, fact, guard
from rolebound.events import Started
from tests.support import shop
from tests.support.toy import DONE, resume, role_with, start


@pytest.fixture
def configure_structlog():
    yield structlog.configure
    structlog.reset_defaults()


def test_the_applications_structlog_gets_every_event_with_its_own_context(
    configure_structlog, capsys
):
    processors = [structlog.contextvars.merge_contextvars, structlog.processors.add_log_level]
    processors += [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    configure_structlog(processors, logger_factory=lambda _: structlog.PrintLogger(sys.stderr))
    with structlog.contextvars.bound_contextvars(tenant="acme"), start() as run:
        run.subscribe(lambda news: 1 / 0)
        run.call("submit", DONE)
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    info = [line["event"] for line in lines if line["level"] == "info"]
    assert info == ["run.started", "run.refused", "run.moved", "run.ended"]
    assert {(line["tenant"], line["run_id"]) for line in lines} == {("acme", run.id)}
    assert "ZeroDivisionError" in next(x["exception"] for x in lines if x["level"] == "error")


def test_structlog_over_logging_gets_each_event_once(configure_structlog, caplog):
    render = [structlog.stdlib.render_to_log_kwargs]
    configure_structlog(render, logger_factory=structlog.stdlib.LoggerFactory())
    with caplog.at_level(logging.INFO, "rolebound"):
        start()
    assert [(record.name, record.msg) for record in caplog.records] == [
        ("rolebound", "run.started")
    ]


def test_a_broken_processor_does_not_break_a_step(configure_structlog, caplog):
    configure_structlog([lambda *_: 1 / 0])
    assert start().call("give_up", {"status": "failed", "reason": "No time."})
    assert {record.msg for record in caplog.records} == {"log.failed"}


def places(events):
    return [(event.run_id, event.position) for event in events]


def test_an_observer_given_at_the_start_misses_nothing():
    heard = []
    with start(observers=[lambda news: 1 / 0, heard.append]) as run:
        run.call("submit", DONE)
    assert isinstance(heard[0], Started)
    assert heard == list(run.events)
    assert places(heard) == places(run.events) == [(run.id, n) for n in range(len(heard))]
    assert places(run.events[-2:]) == places(heard[-2:])
    assert all("position" not in json.loads(entry.body) for entry in run.store.read(run.id))


def test_on_resuming_it_hears_what_is_new_from_any_handle():
    first, heard = start(), []
    first.call("submit", DONE)
    known = len(first.events)
    second = resume(first, take_over=True, observers=[heard.append])
    first.abort("Enough.")
    assert places(second.events[known:]) == places(heard)
    assert len(heard) >= 3


def test_a_retry_is_heard_from_its_start_even_through_a_generator():
    earlier, heard = start(), []
    earlier.abort("Enough.")
    where = {"workspace": earlier.workspace, "store": earlier.store}
    run = Run.retry(earlier.role, earlier.id, observers=iter([heard.append]), **where)
    assert places(heard) == [(run.id, 0)]


def test_one_observer_tells_conversations_apart():
    heard = []
    conversations = Conversations(shop.support(), "memory:", observers=[heard.append], cached=1)
    for thread in "aba":
        shop.play(conversations.get(thread), "find_customer", "ann", email="a@example.com")
    runs = [conversations.get(thread) for thread in "ab"]
    assert sorted(places(heard)) == [place for run in runs for place in places(run.events)]


def test_progress_names_its_run():
    @fact
    def slowly(context):
        context.progress("Reading.")

    @guard(slowly)
    def patient(run, action, _):
        """It waits."""
        return True

    heard = []
    run = start(role_with(patient), observers=[heard.append])
    run.call("submit", DONE)
    assert [news.run_id for news in heard if isinstance(news, Progress)] == [run.id]


async def listen(news):
    pass


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (print, "takes a list"),
        (["log"], "no observer"),
        ([dict], "no observer"),
        ([listen], "await"),
    ],
)
def test_what_would_hear_nothing_is_refused(given, said):
    with pytest.raises(RunError, match=said):
        start(observers=given)
