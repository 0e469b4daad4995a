"""`rolebound audit`, and the other commands on a conversation's run."""

import json
import subprocess

import pytest

from rolebound import Conversations
from tests.cli.support import SCRIPT, Project
from tests.support.shop import served, support
from tests.support.transcripts import CALLS, anthropic, openai_chat, openai_responses

ROLE = ("--role", "policy:role")
BAD, GOOD = {"id": 1, "messages": openai_chat()}, {"messages": openai_chat(CALLS[:1])}


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "policy.py").write_text(
        "from tests.support.shop import support\nrole = support(confirm=True)\n"
    )
    return Project(tmp_path)


def audited(desk, content, *flags):
    (desk.folder / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    return desk("audit", *ROLE, "log", *flags)


def test_it_lists_each_refusal_with_its_place_then_the_totals(desk):
    done = audited(desk, lines(GOOD, BAD))
    assert (done.code, done.err) == (1, "")
    assert done.out.splitlines() == [
        'log:2: refused: message 5, call c2: cancel_order {"order_id":"W1"}',
        "  [order_is_pending] You have not read that order.",
        "Conversations read: 2.",
        "support would have refused 1 of 5 calls.",
        "      1  order_is_pending",
        "Never fired: at_most_1_per_order_id.",
    ]
    assert audited(desk, lines(GOOD)).code == 0


SAVED = {
    "a list of messages": json.dumps(anthropic(), indent=2),
    "one line": json.dumps(anthropic()),
    "an object": json.dumps(BAD, indent=2),
    "not indented": json.dumps(BAD, indent=0),
    "a list of objects": json.dumps([GOOD, BAD], indent=2),
    "an object on each line of a list": f"[\n{json.dumps(GOOD)},\n{json.dumps(BAD)}\n]\n",
    "a list of lists": json.dumps([GOOD["messages"], anthropic()]),
    "a message on each line": lines(*openai_responses()),
    "input and output": lines({"input": openai_responses()[:4], "output": openai_responses()[4:]}),
    "input as text": lines({"input": "Hello.", "output": openai_responses()}),
    "blank lines and CRLF": "\r\n" + lines(GOOD, BAD).replace("\n", "\r\n\r\n"),
    "a byte order mark": lines(GOOD, BAD).encode("utf-8-sig"),
    "UTF-16": lines(GOOD, BAD).encode("utf-16"),
}


@pytest.mark.parametrize("form", SAVED)
def test_it_reads_a_file_however_it_was_saved(desk, form):
    data = audited(desk, SAVED[form], "--json").json
    assert ([each["call_id"] for each in data["refusals"]], data["unreadable"]) == (["c2"], [])


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b'{"messages": [', "It is not JSON"),
        (b'{"messages": [{"role": "user", "content": "caf\xe9"}]}', "It is not UTF-8"),
        (b'{"messages": [{"role": "robot"}]}', "Message 1: Its role"),
        (b'{"turns": []}', 'It has no list of "messages"'),
        (b"[" * 100_000, "It is not JSON"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_record_is_named_and_the_rest_are_kept(desk, record, cause, position):
    records = [lines(BAD).encode()] * 2
    records.insert(position, record + b"\n")
    done = audited(desk, b"".join(records), "--json")
    done.failed(f"log:{position + 1}: {cause}")
    assert (done.json["conversations"], done.json["by_rule"]) == (2, {"order_is_pending": 2})


def test_a_fault_in_a_document_is_named_by_its_line(desk):
    audited(desk, '\n[\n  {"role": "user"\n  "content": "Hi."}\n]').failed("log:4: It is not JSON")


def test_a_missing_or_empty_file_does_not_pass_for_a_clean_one(desk):
    audited(desk, "\n").failed("log: It is empty")
    done = audited(desk, lines(BAD), "gone")
    done.failed("gone: It cannot be read")
    assert "refused 1 of 4" in done.out


def test_secrets_are_not_shown(desk):
    secret = "ghp_" + "a1" * 18
    record = lines(openai_chat([("c", "refund", {"order_id": secret}, "")]))
    for flags in ([], ["--json"]):
        shown = audited(desk, record, *flags).out
        assert ("refund" in shown, secret in shown) == (True, False)


def test_it_answers_for_a_line_before_the_next_has_come(desk, monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([SCRIPT, "audit", *ROLE, "-"], cwd=desk.folder, **pipes) as process:
        process.stdin.write(lines(GOOD, GOOD, GOOD, {}).encode())
        process.stdin.flush()
        assert b"-:4: " in process.stderr.readline()
        assert b"refused 1 of 7" in process.communicate(lines(BAD).encode())[0]


def test_a_confirmation_can_be_given_as_status_advises(desk):
    store = f"sqlite:///{desk.folder}/runs.db"
    run = served(Conversations(support(confirm=True), store).get("ann"))
    assert run.begin_call("cancel_order", {"order_id": "W1"}).request
    shown = desk.ok("status", run.id, "--store", store, *ROLE).out
    advice = next(line for line in shown.splitlines() if "approve_call" in line)
    desk.ok(*advice.split()[1:])
    assert run.begin_call("cancel_order", {"order_id": "W1"})
