"""A mission of dependent features, built two at a time in worktrees of their own.

    python orchestrator.py [FOLDER]

Kill it midway, and run it again on the same folder. It keeps no state of its own: the runs
are in the store, and the merges are in git. `work` and `coordinate` are scripted, so that it needs
no API key. Put your agent and your people there.
"""

import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

from rolebound import Run, roles, stores, workspaces

ROLE = roles.mission_worker
WORKERS, ATTEMPTS = 2, 2

# id: the module to write, the features that it needs, and what must then be true
FEATURES = {
    "F1": ("price", [], "total([60, 40]) == 100"),
    "F2": ("tax", [], "tax(99) == 19"),
    "F3": ("receipt", ["F1", "F2"], "due([60, 40]) == 120"),
    "F4": ("currency", ["F1"], "in_euros(100) > 0"),
    "F5": ("export", ["F3", "F4"], "invoice([60, 40])"),
}


class Mission:
    def __init__(self, folder):
        self.folder, self.repo = folder, folder / "shop"
        # All the worktrees of a repository share its default store.
        self.store = stores.open_store(workspaces.GitWorkspace(self.repo).default_store())

    def carry_out(self):
        """Build each feature once those that it needs are merged. Returns the final handoffs."""
        handoffs, merged, under_way = {}, set(), {}
        with ThreadPoolExecutor(WORKERS) as pool:
            while True:
                for feature, (_, needs, _) in FEATURES.items():
                    if feature not in {*handoffs, *under_way.values()} and merged >= {*needs}:
                        under_way[pool.submit(self.build, feature)] = feature
                if not under_way:
                    return handoffs
                for job in wait(under_way, return_when=FIRST_COMPLETED).done:
                    feature = under_way.pop(job)
                    handoff = handoffs[feature] = job.result()
                    if handoff.status == "complete":
                        # The commit that was proved, wherever its branch may have moved since.
                        git(self.repo, "merge", "--no-edit", handoff.head)
                        merged.add(feature)

    def build(self, feature):
        """A failed run gets another attempt. A blocked one needs someone else to act first."""
        for attempt in range(1, ATTEMPTS + 1):
            with self.open(feature, attempt) as run:
                run.subscribe(lambda event, run_id=run.id: show(run_id, event))
                while run.status in ("running", "waiting"):
                    if run.status == "waiting":
                        coordinate(run)
                    else:
                        work(run, feature, attempt)
                        run.try_stop()  # Ends the run of a worker that keeps stopping early.
            if run.status != "failed":
                break
        return run.handoff

    def open(self, feature, attempt):
        run_id, tree = f"{feature}-{attempt}", self.folder / "trees" / feature
        # With "suspend", a fault of the orchestrator's leaves the work in place for its restart.
        options = {"repo": tree, "store": self.store, "take_over": True, "on_error": "suspend"}
        if any(info.run_id == run_id for info in self.store.runs()):
            return Run.resume(ROLE, run_id, **options)
        options |= {"run_id": run_id, "handoff_dir": self.folder / "handoffs" / run_id}
        if attempt > 1:
            return Run.retry(ROLE, f"{feature}-{attempt - 1}", **options)
        shutil.rmtree(tree, ignore_errors=True)  # No run began there, so it holds no work.
        git(self.repo, "worktree", "add", "--force", "--force", "--detach", tree, "main")
        return Run.start(ROLE, brief_for(feature), **options)


def brief_for(feature):
    module, _, claim = FEATURES[feature]
    return {
        "id": feature,
        "goal": f"Write shop/{module}.py, so that {claim}.",
        "scope": [f"shop/{module}.py"],
        "checks": [f"'{sys.executable}' -c 'from shop.{module} import *; assert {claim}'"],
    }


def coordinate(run):
    for request in run.requests:
        if request.event.action == "ask":
            run.decide("answer", {"id": request.id, "text": "Round down.", "by": "product owner"})
        else:
            run.decide("deny", {"id": request.id, "by": "product owner"})


CODE = {
    "price": "def total(prices):\n    return sum(prices)\n",
    "tax": "def tax(amount):\n    return amount // 5\n",
    "receipt": "from shop.price import total\nfrom shop.tax import tax\n\n\n"
    "def due(prices):\n    return total(prices) + tax(total(prices))\n",
}


def work(run, feature, attempt):
    """One session of an agent. It may be starting afresh, or in the middle of the work."""
    briefing, module = run.briefing(), FEATURES[feature][0]
    if module == "tax" and "Round down." not in briefing:
        question = {"choice": "How is tax rounded?", "consequence": "A cent on each receipt."}
        return run.call("ask", {"where": "shop/tax.py", "options": ["up", "down"], **question})
    if module not in CODE:
        return run.call("give_up", {"status": "blocked", "reason": "There are no exchange rates."})
    if attempt == 1:  # A later attempt finds the earlier one's work in place.
        file = Path(run.workspace.root, "shop", f"{module}.py")
        file.parent.mkdir(exist_ok=True)
        file.write_text(CODE[module])
        if module == "receipt":
            return run.call("give_up", {"status": "failed", "reason": "I ran out of context."})
    run.call("commit", {"message": f"Add {module}"})
    return run.call("finish", {"summary": f"Wrote shop/{module}.py."})


def show(run_id, event):
    if hasattr(event, "to"):
        print(f"{run_id}  {event.action} -> {event.to}\n", end="", flush=True)


def git(repo, *arguments):
    subprocess.run(["git", *arguments], cwd=repo, check=True, capture_output=True)


def make_shop(repo):
    repo.mkdir(parents=True, exist_ok=True)
    git(repo, "init", "--initial-branch=main")
    git(repo, "config", "user.name", "Example")
    git(repo, "config", "user.email", "example@example.com")
    git(repo, "config", "commit.gpgsign", "false")
    git(repo, "commit", "--allow-empty", "--no-verify", "-m", "Open the shop")


def main():
    folder = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="rolebound-")).resolve()
    if not (folder / "trees").exists():
        make_shop(folder / "shop")
    print(f"The mission is in {folder}.", flush=True)
    handoffs = Mission(folder).carry_out()
    print()
    for feature, (_, needs, _) in FEATURES.items():
        if handoff := handoffs.get(feature):
            print(f"{feature} is {handoff.status}. {handoff.reason}")
        else:
            print(f"{feature} was not started: it needs {' and '.join(needs)}.")


if __name__ == "__main__":
    main()
