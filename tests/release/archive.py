"""Unpacking a stored run so that it seems to have been made where it is unpacked.

A run holds absolute paths, and its journal is hash-chained. This uses none of the library's code,
so a change to how the library hashes or stores cannot hide by changing the fixture with it.
"""

import os
import platform
import re
import sqlite3
import tarfile
from contextlib import closing
from hashlib import sha256
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = sorted(path.name.removeprefix("release-") for path in FIXTURES.glob("release-*"))
MADE_IN = "/tmp/rolebound-stored-runs"
MADE_ON = "stored-host"


def archive_of(release):
    return FIXTURES / f"release-{release}" / "runs.tar.xz"


def unpack(release, name, into):
    """Returns the run's folder, which holds `work` and `handoff`."""
    with tarfile.open(archive_of(release)) as archive:
        members = [member for member in archive if Path(member.name).parts[0] == name]
        archive.extractall(into, members, filter="data")
    for path in filter(Path.is_file, sorted((into / name).rglob("*"))):
        data = path.read_bytes()
        if path.suffix == ".db":
            _move_store(path, into)
        elif MADE_IN.encode() in data:
            path.write_bytes(_moved(data, into))
    return into / name


def _moved(data, into):
    """With this machine's name too, so that the run's host is seen to be dead."""
    namespace = os.stat("/proc/self/ns/pid").st_ino
    data = re.sub(
        rf"{MADE_ON}(@\w+)?/\d+".encode(), f"{platform.node()}/{namespace}".encode(), data
    )
    return data.replace(MADE_IN.encode(), os.fsencode(into))


def _move_store(path, into):
    with closing(sqlite3.connect(path)) as store, store:
        for row, key, data in store.execute("SELECT rowid, key, data FROM shelves").fetchall():
            moved = _moved(data, into)
            assert moved == data or key != sha256(data).hexdigest(), "Its digest would change."
            store.execute("UPDATE shelves SET data = ? WHERE rowid = ?", (moved, row))
        entries = "SELECT run_id, position, body FROM entries ORDER BY run_id, position"
        digest = ""
        for run_id, position, body in store.execute(entries).fetchall():
            moved = _moved(body.encode(), into).decode()
            digest = sha256(((digest if position else "") + moved).encode()).hexdigest()
            store.execute(
                "UPDATE entries SET body = ?, digest = ? WHERE run_id = ? AND position = ?",
                (moved, digest, run_id, position),
            )
