"""Kill command-line processes at each subprocess and write, and let a person work meanwhile.

A rehearsal plays each role through the command line. It saves the files before each command, and
counts the command's *points*: its subprocesses, its file writes, and both sides of its store
writes. A trial restores the files, kills the command at one point, and recovers.
"""

import gc
import io
import random
from collections import Counter
from contextlib import redirect_stdout
from fnmatch import fnmatch
from itertools import count, islice

from benchmarks.soak.audit import require
from benchmarks.soak.commands import scenes
from benchmarks.soak.commands.trial import Trial
from benchmarks.soak.stories import templates
from benchmarks.soak.trials import audited, run_all
from rolebound import cli


def soak(folder, options):
    _warm_up(folder / "warm-up")
    # Each job needs a rehearsal of its own, since the saved files work only where they were made.
    rehearsals = [scenes.rehearse(folder / f"job-{job}") for job in range(options.jobs)]
    points = [
        (name, point)
        for name, scene in rehearsals[0].items()
        for point in range(scene.points)
        if fnmatch(f"{name}:{point}", options.points)
    ]
    require(points, f"no point matches {options.points}, in {', '.join(rehearsals[0])}")
    cases = list(islice(_shuffled_rounds(points, options.seed), options.kills))

    def job(number):
        total = Counter()
        for name, point, turn in cases[number :: options.jobs]:
            chance = random.Random(f"{options.seed}/{name}/{point}/{turn}")
            kept = folder / f"failed-{name}-{point}-{turn}"
            counts = _try(Trial(rehearsals[number][name], chance), point, kept)
            if turn:
                del counts["points hit"], counts["points not reached"]
            total += counts
        return total

    total = run_all(job, [(number,) for number in range(options.jobs)], options.jobs)
    return total + Counter(points=len(points))


def _shuffled_rounds(points, seed):
    """Every point comes once before any comes again.

    Each draws its own place, so the order holds when timing gives a command a few more points.
    """
    for turn in count():
        cases = [(*point, turn) for point in points]
        yield from sorted(cases, key=lambda case: random.Random(f"{seed}/{case}").random())


def _try(trial, point, kept):
    with audited(trial.counts, f"{trial.scene.name}:{point} in {kept}"):
        trial.play(point)
        require(not trial.findings, "; ".join(trial.findings))
    if trial.counts["FAILED"]:
        trial.counts.update({f"broken: {finding.partition(':')[0]}" for finding in trial.findings})
        scenes.copy(trial.story.folder, kept)
        (kept / "transcript").write_text("\n".join(trial.transcript) + "\n")
    return trial.counts


def _warm_up(folder):
    """Fill the library's imports and caches once, so that each fork need not."""
    for story in templates(folder, scenes.SCRIPTS).values():
        with story.open(story.ports()) as run:
            story.play(run)
        with redirect_stdout(io.StringIO()):
            cli.main(["status", story.id, f"--repo={story.root}", f"--store={story.store_url}"])
    gc.collect()
    gc.freeze()
