import subprocess
import sys
from contextlib import ExitStack

from rolebound.ports import Entry
from rolebound.stores import open_store

WRITER = """
import sys
from rolebound.errors import ConflictError
from rolebound.ports import Entry
from rolebound.stores import open_store

store = open_store(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
for position in range(int(sys.argv[3])):
    try:
        store.append("r", Entry(position, "running", sys.argv[2], "d"))
    except ConflictError:
        continue
    print(position, flush=True)
"""


def entry(position, body="{}"):
    return Entry(position, "running", body, "d")


def fill(store, length, run_id="r"):
    entries = [entry(position, f'{{"n":{position},"é":1}}') for position in range(length)]
    for each in entries:
        store.append(run_id, each)
    return entries


def writer(url, body, length):
    """A process that appends once its input is closed, and prints each position that it wins."""
    argv = [sys.executable, "-c", WRITER, url, str(body), str(length)]
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def check_processes_race_from_the_first_open(url):
    with ExitStack() as stack:
        writers = [stack.enter_context(writer(url, number, 30)) for number in range(4)]
        for each in writers:
            each.stdout.readline()
        for each in writers:
            each.stdin.close()
        won = [entry(int(at), str(n)) for n, each in enumerate(writers) for at in each.stdout]
    assert [each.returncode for each in writers] == [0] * 4
    assert len(won) == 30
    assert open_store(url).read("r") == sorted(won)


def check_a_killed_writer_loses_nothing_acknowledged(url):
    with writer(url, 0, 10**9) as victim:
        victim.stdin.close()
        for _ in range(20):
            victim.stdout.readline()
        victim.kill()
        acknowledged = 19 + len(victim.stdout.readlines())
    store = open_store(url)
    assert len(store.read("r")) in (acknowledged, acknowledged + 1)
