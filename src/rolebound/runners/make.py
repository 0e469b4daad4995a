"""make and its like, which start other runners and pass the whole environment on."""

from rolebound.runners import Runner

RUNNER = Runner(
    name="make",
    command=r"\bmake (test|check)\b",
    settings="**/Makefile **/makefile **/GNUmakefile **/justfile **/Taskfile.yml",
)
