"""What must hold between commands, read from the disk and git with none of the library's code."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak.audit import LIVE, git, journal, require

REF = r"refs/rolebound/[\w./+%-]*[\w+]"


class Handoff(NamedTuple):
    """What the journal's form and each role's file have in common."""

    run_id: str
    status: str
    provisional: bool
    head: str | None
    files: list[str]
    sections: dict[str, str]

    @classmethod
    def of(cls, data):
        if ours := data.get("rolebound"):
            data = data | ours | {"run_id": ours["runId"], "files_changed": data["filesChanged"]}
            data["head"] = data["commit"]
        lines = {}
        for section in data["sections"]:
            lines.setdefault(section["title"], []).extend(section["lines"])
        fields = (data[key] for key in ("run_id", "status", "provisional", "head", "files_changed"))
        return cls(*fields, {title: "\n".join(found) for title, found in lines.items()})

    @property
    def text(self):
        return "\n".join(self.sections.values())


class Edit(NamedTuple):
    """What a person did."""

    files: dict[str, str]
    replaced: dict[str, str | None]
    commit: str | None
    live: set[str]
    ended: set[str]
    """The runs that had ended by then."""


def on_git(story):
    return (story.root / ".git").exists()


def journals(story):
    """Each run's events, oldest run first."""
    path = story.root / (".git/rolebound/runs.db" if on_git(story) else ".rolebound/journal.db")
    if not path.exists():
        return {}
    with closing(sqlite3.connect(path)) as database:
        made = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'entries'").fetchall()
        ids = made and database.execute("SELECT DISTINCT run_id FROM entries").fetchall()
    found = {run_id: journal(f"sqlite:///{path}", run_id) for (run_id,) in ids}
    return dict(sorted(found.items(), key=lambda run: run[1][0]["at"]))


def status(events):
    return events[-1]["status"]


def live(runs):
    return {run_id for run_id, events in runs.items() if status(events) in LIVE}


def final_handoff(events):
    closed = [event for event in events if event["kind"] == "closed"]
    require(len(closed) <= 1, "a run was closed twice")
    return Handoff.of(closed[0]["handoff"]) if closed else None


def handoff_files(story):
    paths = story.folder.glob("handoff*/handoff.json")
    return [Handoff.of(json.loads(path.read_text())) for path in paths]


def visible_files(story):
    """All that looking must leave alone: the work tree, the index, HEAD and the handoff."""
    root, paths = story.root, [*story.folder.glob("handoff*/*")]
    paths += [root / ".git/index", root / ".git/HEAD", *root.glob(".git/refs/heads/main")]
    for top in root.iterdir():
        if top.name not in (".git", ".rolebound"):
            paths += [top, *top.rglob("*")]
    return {
        str(path.relative_to(story.folder)): (path.stat().st_mode, path.read_bytes())
        for path in paths
        if path.is_file()
    }


def stored(story, revision, path):
    """A file's content in a commit or tree, or None."""
    words = ["git", "cat-file", "blob", f"{revision}:{path}"]
    done = subprocess.run(words, cwd=story.root, capture_output=True, text=True)
    return None if done.returncode else done.stdout


def files_agree_with_journals(story, runs):
    for events in runs.values():
        path = Path(events[0]["handoff_dir"], "handoff.json")
        require(path.exists(), "a run that started has no handoff")
    for written in handoff_files(story):
        if not (events := runs.get(written.run_id)):
            is_harmless = written.provisional and written.status == "failed"
            require(is_harmless, "a run that never began has a final handoff")
            continue
        if written.status == "complete" or not written.provisional:
            require(written.status == status(events), "the handoff's status is not the journal's")
        if closed := final_handoff(events):
            require(written == closed, "the handoff file is not the one that closed the run")


def complete_is_what_was_judged(story, handoff, events, edits):
    if handoff.status != "complete":
        return
    require(status(events) == "complete", "the handoff alone says complete")
    if not on_git(story):
        broken = any("code/run.sh" in e.files and handoff.run_id in e.live for e in edits)
        require(not broken, "wrong work is complete: the code changed before it was accepted")
        return
    ending = next(event for event in events if event["status"] == "complete")
    tree, head = ending["tree"].split()[:2]
    require(handoff.head == head, "complete names a commit that was not judged")
    judged = head if story.role.name == "mission_worker" else tree
    for version in {judged, *re.findall(r"checks passed on tree (\w+)", handoff.text)}:
        require(stored(story, version, "src/price") == "right\n", "wrong work is complete")


def later_work_is_not_the_workers(handoff, work, edits):
    later = [edit for edit in edits if handoff.run_id in edit.ended]
    earlier = {path for edit in edits if edit not in later for path in edit.files}
    for edit in later:
        listed = set(handoff.files).intersection(edit.files) - earlier - set(work)
        require(not listed, f"a handoff lists a person's later file: {sorted(listed)}")
        if edit.commit:
            named = f"{handoff.head} {handoff.sections.get('Commits')}"
            require(edit.commit[:12] not in named, "a handoff lists a person's later commit")


def saved_work_is_there(story, handoff, work, edits):
    if not (named := set(re.findall(REF, handoff.text))):
        return
    refs = git(story.root, "for-each-ref", "--format=%(refname)").split()
    require(named <= set(refs), f"a handoff names a ref that is gone: {named - set(refs)}")
    for path, ref in _set_aside(handoff, ""):
        written = [files[path] for files in (work, *(e.files for e in edits)) if path in files]
        require(stored(story, ref, path) in written, f'"saved" is false: {path}')


def files_are_as_claimed(story, handoff, work, edits):
    """Holds when a run has just been closed, before anyone goes on."""
    for path in re.findall(r"(\S+) was wiped [^\n]*restored it", handoff.text):
        require(story.read(path) == story.theirs, f'"restored" is false: {path}')
    for path, _ in _set_aside(handoff, ", then reverted"):
        now = story.read(path)
        # A person may have written to it since the revert, but not to the work itself.
        since = [e for e in edits if path in e.files and handoff.run_id in e.ended]
        if since and now == since[-1].files[path]:
            now = since[0].replaced[path]
            is_reverted = now != work.get(path)
        else:
            is_reverted = now == stored(story, "HEAD", path)
        require(is_reverted, f'"reverted" is false: {path}')


def _set_aside(handoff, ending):
    claims = re.findall(rf"work on (.+?) was saved as ({REF}){ending}", handoff.text)
    return [(path, ref) for paths, ref in claims for path in paths.split(", ")]


def nothing_is_lost(story, handoffs, work, edits):
    """The last version of each file is in place, or under a ref that a handoff names."""
    wanted = dict.fromkeys(["notes", "untracked"] if on_git(story) else ["notes"], story.theirs)
    wanted |= work
    for edit in edits:
        wanted |= edit.files
    refs = {ref for handoff in handoffs for ref in re.findall(REF, handoff.text)}
    for path, content in wanted.items():
        if story.read(path) != content:
            is_saved = any(stored(story, ref, path) == content for ref in refs)
            require(is_saved, f"a file is neither in place nor where a handoff says: {path}")
    for commit in filter(None, (edit.commit for edit in edits)):
        require(commit in git(story.root, "rev-list", "HEAD"), "a person's commit is lost")


def later_edits_are_in_place(story, edits):
    """Those made while no run was live."""
    last = {path: edit for edit in edits for path in edit.files}
    for path, edit in last.items():
        is_there = story.read(path) == edit.files[path]
        require(is_there or edit.live, f"an edit made after the run ended is undone: {path}")


def work_is_back(story, work, edits):
    for path, content in work.items():
        if not any(path in edit.files for edit in edits):
            require(story.read(path) == content, f"retry does not bring the work back: {path}")


def every_run_is_closed(story, runs):
    for events in runs.values():
        require(status(events) not in LIVE, "a run cannot be ended")
        handoff = final_handoff(events)
        require(handoff and not handoff.provisional, "an ended run has no final handoff")
        require(handoff.status == status(events), "the handoff's status is not the journal's")


def nothing_is_doubled(story):
    executions = [script for (script,) in story.ledger("executed")]
    require(len(set(executions)) == len(executions), "a reviewed command ran twice")
    require((story.read("vault/QA.md") or "").count("grep") <= 1, "QA.md has a row twice")


def git_is_sound(story):
    if not on_git(story):
        return
    root = story.root
    git(root, "fsck", "--connectivity-only", "--no-dangling")
    locks = [
        path.name for path in (*root.glob(".git/*.lock"), *root.glob(".git/refs/heads/*.lock"))
    ]
    require(not locks, f"git is left locked: {locks}")
    strays = [path for path in visible_files(story) if re.match(r"work/(.*/)?\.rolebound-", path)]
    require(not strays, f"a temporary file is left in the work tree: {strays}")
