"""Holding a coding agent to `roles.assistant`, from its hook's events alone.

Theory of operation
-------------------

A project has one **baseline**: the last files that were proven, or that the person answers for
(`baseline`). Whatever differs from it is **unproven**. It is kept in the git directory, with the
little else that must outlast a hook's process (`project`).

A **turn** is open from a prompt to the stop that we see (`turns`). What changes while no turn is
open is the person's, and the next prompt carries it into the baseline. After an interrupt or a kill
the turn is still open, so nothing is carried. Unproven work that leaves the folder, to a stash or
another branch, is remembered as **withdrawn**, so that it is not the person's when it comes back.

At a stop, unproven work is judged by a run of the role, from the baseline to the files as they are
(`judging`). The run lasts through the turn's vetoes. If it completes, the baseline moves to the
tree that it judged. Otherwise it ends failed, and the baseline stays, so that the next turn of any
conversation is judged against the same tests.

`respond` and `stop` tie these to the events, and `words` has all that the agent and the person
read or type. `tool_calls` and `turns` also serve the hook's quick path, so they import little.
"""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy

if TYPE_CHECKING:
    from rolebound.cli._assistant.project import set_up, take_down, unproven_paths

__all__ = ["set_up", "take_down", "unproven_paths"]
__getattr__ = lazy(__name__, dict.fromkeys(__all__, ".project"))
