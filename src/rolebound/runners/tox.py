"""tox, which starts other runners."""

from rolebound.runners import Runner

RUNNER = Runner(name="tox", command=r"\btox\b", settings="**/tox.ini **/tox.toml **/toxfile.py")
