"""The stories on git again, with the repository and its check in memory, for a tenth of the cost.

The store, the vault and the handoff are still on disk.
"""

import re

from benchmarks.soak import stories
from rolebound import stores
from rolebound.executors import ScriptedExecutor
from rolebound.ports import Outcome
from rolebound.workspaces import MemoryWorkspace


class InMemory:
    def make(self):
        for path, text in self.files.items():
            super().write(path, text)
        return self

    def copy_of(self, template):
        self.memory = MemoryWorkspace({"src/price": "old\n", "notes": "Old notes.\n"})
        self.write("notes", self.theirs)
        self.write("untracked", self.theirs)
        return super().copy_of(template)

    def ports(self, watch):
        return {
            "workspace": watch("workspace", self.memory),
            "store": watch("store", stores.open_store(self.store_url)),
            "executor": watch("executor", ScriptedExecutor(self._check)),
        }

    def _check(self, command):
        price = self.memory.checkout_at(command.cwd).files["src/price"]
        return Outcome(exit_code=int(price != b"right\n"))

    def write(self, path, text):
        self.memory.write(path, text)

    def remove(self, path):
        self.memory.remove(path)

    def read(self, path):
        return self._in(self.memory.snapshot().tree, path)

    def committed(self, path):
        return self._in(self.memory.snapshot().head_tree, path)

    def subjects(self):
        return [commit.message for commit in self.memory.history(None)[1:]]

    def saved(self, path, handoff):
        return [self._in(tree, path) for tree in re.findall(r"restore\('(\w+)'", handoff)]

    def _in(self, tree, path):
        return self.memory.read(tree, [path]).get(path, b"").decode()


class Mission(InMemory, stories.Mission):
    pass


class MissionGivenUp(InMemory, stories.MissionGivenUp):
    pass


class Builder(InMemory, stories.Builder):
    pass


STORIES = (Mission, MissionGivenUp, Builder, stories.Spec)
