"""Noting since when an agent has been idle. `quitting` says what that is for."""

from __future__ import annotations

import time

from rolebound.hosts._hooks.events import HookEvent
from rolebound.hosts._hooks.state import State

IDLE_SINCE, ENDS_ARE_SEEN = "idle-since", "ends-are-seen"


def track_call(state: State, event: HookEvent) -> None:
    if event.call is None or event.call.access == "read":
        return
    if event.kind == "after_tool":
        state[IDLE_SINCE], state[ENDS_ARE_SEEN] = repr(time.time()), ""
    elif ENDS_ARE_SEEN not in state:  # The hook may not be installed after tools.
        state.pop(IDLE_SINCE, None)
