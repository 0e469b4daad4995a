"""`report --html` and `audit --html`."""

import json
import shutil
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

from rolebound import Run, roles
from rolebound.cli._html import audit_page, timeline
from rolebound.cli._html.document import document
from rolebound.cli._html.machine import Path as Taken
from rolebound.cli._html.machine import machine
from tests.cli.support import ASK, START, Project
from tests.support.shop import play, served, support
from tests.support.transcripts import CALLS, openai_chat

MARKUP = "</td></style><script>alert(1)</script><img src=//a.example onerror=b> &amp; é ##[error]"
TOKEN = "ghp_" + "a1B2" * 9


class Page(HTMLParser):
    """What a browser would make of it. A table's row is its class, then its cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.rows = [], [], "", []
        self._in_cell = False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "tr":
            self.rows.append([dict(attributes).get("class") or ""])
        if tag == "td":
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag != "td"

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data

    def of_class(self, name):
        return [row[-1] for row in self.rows if row[0] == name]


def assert_is_inert(html):
    page = Page(html)
    assert not {"script", "img", "link", "a", "iframe"} & set(page.tags)
    assert not {"src", "href", "onerror"} & dict(page.attributes).keys()
    assert not any(text in html for text in ("url(", "@import", "##[", "::", "\x1b", TOKEN))
    assert html.isascii()


def test_a_runs_page_has_the_path_the_timeline_and_the_proof(started):
    started("call", "finish", "summary=Nothing yet.")
    started.ok(*ASK)
    started.ok("decide", "answer", "text=Down.", "by=Ann")
    started.write("shop/price.py", "mended\n")
    started.ok("call", "commit", "message=Mend the price")
    started.ok("call", "finish", f"summary={MARKUP}")
    html = started.ok("report", "--html").out
    page = Page(html)
    assert_is_inert(html)
    assert page.text.count(MARKUP) == 2  # In the timeline, and as the summary.
    assert "Run r1 complete" in page.text
    assert "ProofThe checks passed on tree" in page.text
    assert page.rows[-1][-2] == "working → complete"
    arcs = [row[2:4] for row in page.rows if row[3:4] in (["ask"], ["answer"], ["finish"])]
    assert arcs == [
        ["working → waiting", "ask"],
        ["waiting → working", "answer"],
        ["working → complete", "finish"],
    ]
    assert ("class", "complete visited current") in page.attributes
    assert ("class", "failed") in page.attributes
    (refusal,) = page.of_class("refused")
    assert "[made_a_change]" in refusal
    assert "1 refused" in page.text
    assert started.ok("report", "--html", "--json").json["html"] == html.rstrip("\n")


def test_an_observe_only_run_is_not_shown_as_complete(project):
    project.ok(*START, "--observe-only")
    project.ok("call", "finish", "summary=Nothing.")
    page = Page(project.ok("report", "--html").out)
    assert "Run r1 blocked" in page.text
    assert page.of_class("flagged")[0].startswith("finish would have been refused")


def test_a_conversation_is_shown_without_its_role_and_without_secrets(tmp_path):
    url = f"sqlite:///{tmp_path}/runs.db"
    run = served(Run.start(support(), store=url, run_id="c1"))
    run.hear(f"Use {TOKEN}")
    play(run, MARKUP[:60] + "\x1b[2J")
    play(run, "cancel_order", order_id="W2", note=f"{'x' * 120} {TOKEN}")
    html = Project(tmp_path).ok("report", "c1", "--store", url, "--html").out
    assert_is_inert(html)
    assert "ghp_" not in html
    page = Page(html)
    assert "Run c1 running" in page.text
    assert [text.partition(" was refused")[0] for text in page.of_class("refused")] == [
        MARKUP[:60] + r"\x1b[2J",
        "call cancel_order",
    ]
    listed = Project(tmp_path).ok("runs", "--store", url, "--role", "support", "--json").json
    assert [row["run_id"] for row in listed] == ["c1"]
    assert Project(tmp_path).ok("runs", "--store", url, "--role", "builder", "--json").json == []


@pytest.mark.parametrize("run", ["mission", "mission-given-up", "builder", "spec"])
def test_a_run_that_the_first_release_stored(project, tmp_path, run):
    store = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "store")
    page = Page(project.ok("report", run, "--store", f"jsonl:///{store}", "--html").out)
    assert ("class", "taken") in page.attributes


def test_a_state_that_the_role_has_lost_is_still_drawn():
    path = Taken({("working", "gone"): Counter(leave=1)})
    assert "working → gone" in Page(document("", machine(roles.mission_worker, path))).text


def test_a_long_timeline_keeps_both_ends(monkeypatch):
    monkeypatch.setattr(timeline, "_MOST_ROWS", 4)
    first, second, gap, *last = timeline.shortened(range(10))
    assert ([first, second, *last], gap[0].text) == ([0, 1, 8, 9], "6 rows are left out here.")


def audited(folder, *records):
    policy = "from tests.support.shop import support\nrole = support()\n"
    (folder / "policy.py").write_text(policy)
    (folder / "log").write_text("".join(json.dumps(record) + "\n" for record in records))
    return Project(folder)("audit", "--role", "policy:role", "log", "--html")


def test_an_audits_page(tmp_path, monkeypatch):
    monkeypatch.setattr(audit_page, "_MOST_CONVERSATIONS", 1)
    bad = {"messages": [{"role": "user", "content": MARKUP}, *openai_chat()]}
    done = audited(tmp_path, {"messages": openai_chat(CALLS[:1])}, bad, bad)
    assert_is_inert(done.out)
    page = Page(done.out)
    assert done.code == 1
    assert "support would have refused 2 of 9 calls." in page.text
    assert ["", "order_is_pending", "2", ""] in page.rows
    assert ["", "1", "anonymous → serving", "result find_customer", "3"] in page.rows
    verdicts = [row[2] for row in page.rows if row[2:3] in (["allowed"], ["refused"])]
    assert verdicts == ["allowed", "refused", "allowed", "allowed"]
    assert MARKUP in page.text
    assert "1 more are left out." in page.text


def test_an_audit_tells_apart_calls_of_one_id_and_names_what_it_could_not_read(tmp_path):
    def call(arguments):
        function = {"name": "find_customer", "arguments": arguments}
        return {"id": "same", "type": "function", "function": function}

    turn = {"role": "assistant", "tool_calls": [call('{"email": "a"}'), call("{oops")]}
    done = audited(tmp_path, {"messages": [turn]}, {"messages": [7]})
    page = Page(done.out)
    (refusal,) = page.of_class("refused")
    assert refusal.startswith("find_customer{oops[bad_arguments]")
    assert (done.code, "could not be readlog:2" in page.text) == (2, True)
