"""The parent of one command: a script that sees to it that no process outlives the command.

It adopts the command's orphans, so leaving the process group hides nothing. It kills them all when
the command ends or when the host's end of the socket closes, as it does even on `kill -9`.

It reads `(program, argv, env)` from the socket and replies with lines of a word and a number:
"error ERRNO", or "pid PID" and then "status CODE". Every command waits for it to start, so it
imports as little as it can.
"""

import _signal  # type: ignore[import-not-found]
import _thread
import marshal
import posix
import sys

IGNORED_BY_PYTHON = (_signal.SIGPIPE, _signal.SIGXFSZ)
PR_SET_CHILD_SUBREAPER = 36


def main(host: int) -> None:
    posix.set_inheritable(host, False)
    with open(host, "rb", closefd=False) as request:  # The thread below may outlast this function.
        program, argv, env = marshal.load(request)
    adopt_orphans()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)  # If the host ignores it, no status comes.
    try:
        pid = posix.posix_spawn(program, argv, env, setpgroup=0, setsigdef=IGNORED_BY_PYTHON)
    except OSError as error:
        posix.write(host, b"error %d\n" % (error.errno or 0))
        return

    def kill_when_host_leaves() -> None:
        try:
            posix.read(host, 1)
        finally:
            kill(pid)

    try:
        posix.write(host, b"pid %d\n" % pid)
        _thread.start_new_thread(kill_when_host_leaves, ())
        while (ended := posix.wait())[0] != pid:
            pass
    finally:
        kill(pid)
        kill_orphans()
    posix.write(host, b"status %d\n" % posix.waitstatus_to_exitcode(ended[1]))


def adopt_orphans() -> None:
    if sys.platform == "linux":
        # The ctypes package takes longer to import than the interpreter takes to start.
        import _ctypes

        class Function(_ctypes.CFuncPtr):
            _flags_ = _ctypes.FUNCFLAG_CDECL

        address = _ctypes.dlsym(_ctypes.dlopen(None), "prctl")  # type: ignore
        Function(address)(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill(pid: int) -> bool:
    """Kill a process and the group that it leads; say whether there was anything to kill."""
    killed = False
    for target in (-pid, pid):
        try:
            posix.kill(target, _signal.SIGKILL)
            killed = True
        except OSError:
            pass
    return killed


def kill_orphans() -> None:
    """Each one that dies leaves its own children to us, so repeat until there are none."""
    try:
        while True:
            if posix.waitpid(-1, posix.WNOHANG)[0] == 0:
                if not (killed := [pid for pid in children() if kill(pid)]):
                    return  # What is left is another user's, such as a command under sudo.
                for pid in killed:
                    posix.waitpid(pid, 0)
    except ChildProcessError:
        pass


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, posix.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == posix.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            pass  # It ended while we looked.
    return found


if __name__ == "__main__":
    main(int(sys.argv[1]))
    posix._exit(0)
