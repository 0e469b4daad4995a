"""Stopping the library at a chosen call, with none of its clean-up, as a kill would."""

import os
import signal
from functools import reduce
from importlib import import_module


def killed(work, *, before=None, after=None):
    """Do `work` in a fork that gets SIGKILL around its first call of "module:name.name"."""
    if not (child := os.fork()):
        try:
            module, _, path = (before or after).partition(":")
            *owners, name = path.split(".")
            owner = reduce(getattr, owners, import_module(f"rolebound.{module}"))
            real = getattr(owner, name)

            def die(*arguments, **options):
                if after:
                    real(*arguments, **options)
                os.kill(os.getpid(), signal.SIGKILL)

            setattr(owner, name, die)
            work()
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "It never made that call."
