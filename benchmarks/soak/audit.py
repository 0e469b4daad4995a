"""What must hold, read from the disk, git and the databases with none of the library's code."""

import json
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from hashlib import sha256
from pathlib import Path

LIVE = ("running", "waiting")


class Broken(Exception):
    """A promise was not kept."""


def require(holds, promise):
    if not holds:
        raise Broken(promise)


def journal(url, run_id):
    """The stored events, each with its `digest` and the run's `status`, once the chain holds."""
    events, previous = [], ""
    for expected, (position, status, body, digest) in enumerate(_rows(url, run_id)):
        require(position == expected, f"the journal skips position {expected}")
        require(digest == sha256((previous + body).encode()).hexdigest(), "the chain is broken")
        events.append(json.loads(body) | {"digest": digest, "status": status})
        previous = digest
    return events


def _rows(url, run_id):
    scheme, _, path = url.partition(":///")
    query = "SELECT position, status, body, digest FROM {} WHERE run_id = {} ORDER BY position"
    if scheme == "jsonl":
        file = Path(path, f"{run_id}.jsonl")
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [
            (row["position"], row["status"], line.partition(',"body":')[2][:-1], row["digest"])
            for line, row in zip(lines, map(json.loads, lines), strict=True)
        ]
    if scheme == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            made = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'entries'").fetchall()
            return made and database.execute(query.format("entries", "?"), [run_id]).fetchall()
    import psycopg

    with psycopg.connect(url) as database:
        return database.execute(query.format("rolebound_entries", "%s"), [run_id]).fetchall()


def git(root, *words):
    done = subprocess.run(["git", *words], cwd=root, capture_output=True, text=True)
    require(done.returncode == 0, f"git {words[0]} fails: {done.stderr}")
    return done.stdout


def text(path):
    return path.read_text() if path.exists() else None


def at_any_moment(story):
    """Returns the events and the handoff, which is None only for a run that never started."""
    events = journal(story.store_url, story.id)
    acknowledged = {digest for (digest,) in story.ledger("acknowledged")}
    require(acknowledged <= {event["digest"] for event in events}, "an acknowledged event is lost")
    require(story.read("notes") == story.theirs, "someone's uncommitted file has changed")
    if not events:
        return events, None
    require((story.out / "handoff.json").exists(), "a run that started has no handoff")
    handoff = json.loads((story.out / "handoff.json").read_text())
    require(handoff["status"] in ("complete", "blocked", "failed"), "the handoff has no status")
    pages = [page.read_text() for page in story.out.glob("*.md")]
    require(len(pages) == 1 and pages[0].startswith("# "), "the handoff has no page")
    if "complete" in (handoff["status"], events[-1]["status"]):
        require(events[-1]["status"] == "complete", "the handoff alone says complete")
        require(_is_right(story), "wrong work is complete")
    return events, handoff


def at_the_end(story):
    """Returns how the run ended."""
    events, handoff = at_any_moment(story)
    status = events[-1]["status"] if events else None
    require(events and status not in LIVE, "the run has not ended")
    require(handoff["status"] == status, "the handoff does not say how the run ended")
    require(not handoff.get("rolebound", handoff)["provisional"], "the handoff is provisional")
    kinds = Counter(event["kind"] for event in events)
    require(kinds["closed"] == 1, f"the run was closed {kinds['closed']} times")
    moves = Counter(event["action"] for event in events if event["kind"] == "moved")
    if story.role.name == "spec_worker":
        executions = Counter(script for (script,) in story.ledger("executed"))
        require(set(executions.values()) <= {1}, "a reviewed command ran twice")
        require(len(executions) <= len(handoff["attempts"]), "an execution is not on record")
    else:
        _repository_is_sound(story, status, moves, json.dumps(handoff))
    return status


def _is_right(story):
    if story.role.name == "spec_worker":
        return json.loads((story.root / story.output).read_text())["count"] == 4
    if story.role.name == "builder":
        return story.read("src/price") == "right\n"
    return story.committed("src/price") == "right\n"


def _repository_is_sound(story, status, moves, handoff):
    root = story.root
    if (root / ".git").exists():
        git(root, "fsck", "--connectivity-only", "--no-dangling")
    locks = [*root.glob(".git/*.lock"), *root.glob(".git/refs/heads/*.lock")]
    require(not locks, f"git is left locked: {[lock.name for lock in locks]}")
    subjects = story.subjects()
    require(len(set(subjects)) == len(subjects), "a commit was made twice")
    require(moves["commit"] <= len(subjects), "the journal has a commit that git lacks")
    listed = all(subject in handoff for subject in subjects)
    require(listed or "could not be observed" in handoff, "the handoff silently omits a commit")
    require(moves["ask"] <= 1 and moves["answer"] <= 1, "a step was taken twice")
    if story.role.name == "builder":
        rows = text(root / "vault/QA.md").count("grep")
        require(rows == 1 or (rows == 0 and status != "complete"), f"QA.md has {rows} rows")
    strays = [path.name for path in root.rglob(".rolebound-*") if ".git" not in path.parts]
    require(not strays, f"a temporary file is left in the work tree: {strays}")

    wanted = {"untracked": story.theirs} | (story.unfinished if moves["give_up"] else {})
    for path, content in wanted.items():
        if story.read(path) != content:
            require(status != "complete", f"the run is complete without {path}")
            saved = story.saved(path, handoff)
            require(content in saved, f"{path} is neither in place nor where the handoff says")
