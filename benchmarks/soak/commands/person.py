"""Someone who works in the folder between a kill and the recovery."""

from benchmarks.soak.audit import git
from benchmarks.soak.commands import audit


def act(story, chance, number):
    """Add files, and perhaps break the worker's, edit their own and commit. Returns an `Edit`."""
    code, workers = ("src", "src/price") if audit.on_git(story) else ("code", "code/run.sh")
    paths = [f"{code}/theirs-{number}", f"theirs-{number}"]
    paths += [path for path in (workers, "notes") if chance.random() < 0.5]
    files = {path: f"A person's edit {number} of {path}.\n" for path in paths}
    replaced = {path: story.read(path) for path in paths}
    for path, content in files.items():
        story.write(path, content)

    commit = None
    if chance.random() < 0.5 and _can_commit(story):
        committed = [path for path in paths if path.startswith(code)]
        git(story.root, "add", *committed)
        author = "--author=Person <person@example.org>"
        git(story.root, "commit", author, f"--message=Edit {number}", *committed)
        commit = git(story.root, "rev-parse", "HEAD").strip()
    runs = audit.journals(story)
    return audit.Edit(files, replaced, commit, audit.live(runs), runs.keys() - audit.live(runs))


def _can_commit(story):
    """A killed command may leave git locked until the recovery."""
    locks = [*story.root.glob(".git/*.lock"), *story.root.glob(".git/refs/heads/*.lock")]
    return audit.on_git(story) and not locks
