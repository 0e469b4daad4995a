"""Running many trials, and adding up what they found."""

import multiprocessing
import shutil
import sys
import traceback
from collections import Counter
from contextlib import contextmanager

from benchmarks.soak.audit import Broken
from benchmarks.soak.stories import Stuck

_trial = None


def run_all(trial, cases, jobs):
    """Each trial returns a Counter. They run in forks of this process, which is warm by now."""
    global _trial
    _trial, total = trial, Counter()
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        for done, counts in enumerate(pool.imap_unordered(_run, cases), 1):
            total += counts
            if done % 100 == 0:
                print(f"{done} of {len(cases)}", file=sys.stderr)
    return total


def _run(case):
    return _trial(*case)


@contextmanager
def audited(counts, label, folder=None):
    """Count a broken promise and keep its folder, or else remove the folder."""
    try:
        yield
    except Exception as error:
        counts["FAILED"] += 1
        detail = error if isinstance(error, Broken | Stuck) else traceback.format_exc(-8)
        print(f"FAILED {label}: {detail}", file=sys.stderr)
    else:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
