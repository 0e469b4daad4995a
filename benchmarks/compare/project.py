"""Finishing in a real project, against one bare run of its suite."""

import os
import subprocess
from functools import partial

from benchmarks.compare import repositories
from benchmarks.compare.timing import against, interleave, require, timed
from benchmarks.compare.work import BRIEF, start


def measure(options):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The bare suite keeps its caches, as usual.
    repo = repositories.cloned(options.scratch, options.project)
    (repo / ".git/info/exclude").write_text("__pycache__/\n")
    base = repositories.git(repo, "rev-parse", "HEAD").stdout.decode().strip()
    brief = BRIEF | {"scope": ["**"], "checks": [options.check]}

    def finish():
        """Each run starts on the same tree, so after the first the baseline is warm."""
        repositories.git(repo, "reset", "--hard", base)
        with start(brief, repo=repo) as run:
            with (repo / options.edit).open("a") as file:
                file.write("\n")
            require(reply := run.call("commit", {"message": "F1: Edit"}), reply.text)
            seconds = timed(run.call, "finish", {"summary": "Done."})
            require(run.status == "complete", run.handoff.reason)
        return seconds

    suite = partial(subprocess.check_output, options.check, shell=True, cwd=repo)

    def with_no_caches():
        repositories.git(repo, "clean", "-fdX")
        return timed(suite)

    turns = {"bare": partial(timed, suite), "finish": finish, "cold": with_no_caches}
    times = interleave(turns, options.size.long_rounds)
    work = f"`finish` on {options.project.resolve().name}, against one bare run of its suite"
    yield against(work, times["finish"], times["bare"], 1.15)
    work = "The same, against a bare run with no bytecode cached, as in a scratch copy"
    yield against(work, times["finish"], times["cold"])
