"""Two ways to carry a stored run on, with the same methods: `Run`, and the command line."""

import json

import rolebound
from rolebound import Reply, Run, RunError, stores, workspaces
from tests.cli.support import Project


class Library:
    """Each call opens the run afresh, so that whatever today's code stores is read back too."""

    def __init__(self, worker):
        self.root, self.role, self.id = worker.root, worker.role, "r1"

    @property
    def run(self):
        return Run.resume(self.role, self.id, repo=self.root)

    @property
    def state(self):
        return self.run.state

    @property
    def status(self):
        return self.run.status

    @property
    def handoff(self):
        return self.run.handoff

    @property
    def workspace(self):
        is_git = (self.root / ".git").exists()
        return (workspaces.GitWorkspace if is_git else workspaces.FolderWorkspace)(self.root)

    @property
    def store(self):
        return stores.open_store(self.workspace.default_store())

    def recover(self):
        Run.resume(self.role, self.id, repo=self.root, take_over=True).detach()

    def call(self, name, arguments):
        return self.run.call(name, arguments)

    def decide(self, name, arguments):
        return self.run.decide(name, arguments)

    def abort(self):
        with Run.resume(self.role, self.id, repo=self.root, take_over=True) as run:
            run.abort("No longer wanted.")

    def retry(self):
        run = Run.retry(self.role, self.id, repo=self.root, run_id="r2")
        run.briefing()
        run.detach()
        self.id = run.id

    def prune(self, *, discard_work):
        """Whether it was allowed."""
        ports = {"store": self.store, "workspace": self.workspace}
        try:
            rolebound.prune(self.id, discard_work=discard_work, **ports)
        except RunError as error:
            if "only copy" not in str(error):
                raise
            return False
        return True


class CommandLine(Library):
    """It moves the run with commands. What only looks is inherited."""

    def __init__(self, worker):
        super().__init__(worker)
        self.command = Project(self.root)
        self.flags = ["--role", "editing:editor"] if self.role.name == "editor" else []

    @property
    def status(self):
        return self.command.status(*self.flags)["status"]

    def recover(self):
        """There is no command for it: the next one that moves the run recovers it."""

    def call(self, name, arguments):
        return self._reply("call", name, json.dumps(arguments))

    def decide(self, name, arguments):
        return self._reply("decide", name, json.dumps(arguments))

    def abort(self):
        self.command.ok("abort", "--reason", "No longer wanted.", *self.flags)

    def retry(self):
        self.id = self.command.ok("retry", "--run-id", "r2", "--json", *self.flags).json["run_id"]

    def prune(self, *, discard_work):
        done = self.command("prune", self.id, *["--discard-work"] * discard_work, *self.flags)
        assert done.code == 0 or "only copy" in done.err, done
        return done.code == 0

    def _reply(self, *words):
        done = self.command(*words, *self.flags)
        return Reply(done.code == 0, done.out + done.err)
