"""Nox, which starts other runners and passes the whole environment on."""

from rolebound.runners import Runner

RUNNER = Runner(name="nox", command=r"\bnox\b", settings="**/noxfile.py")
