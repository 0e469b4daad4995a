"""Where the command line keeps what is this user's, and no project's."""

import os


def state_folder() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):  # A relative one would lie in the project.
        state = os.path.expanduser("~/.local/state")
    return os.path.join(state, "rolebound")
