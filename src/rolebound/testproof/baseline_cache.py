"""Results for starting trees, which the runs in one store share.

A store can drop only a whole shelf. So two shelves take turns: as one fills, the other is emptied.
"""

from __future__ import annotations

import json
from contextlib import suppress

from rolebound._codec import structure, to_json, unstructure
from rolebound.errors import StoreError
from rolebound.ports import Store
from rolebound.testproof.checks import Suite

SHELVES = ("_baselines", "_baselines.2")
SHELF_SIZE = 100


def load(store: Store, key: str) -> Suite | None:
    with suppress(ValueError):  # It is only a cache.
        return structure(json.loads(get(store, key) or b""), Suite)
    return None


def save(store: Store, key: str, suite: Suite) -> None:
    with suppress(StoreError):  # Another run may be emptying the shelf.
        put(store, key, to_json(unstructure(suite)).encode())


def get(store: Store, key: str) -> bytes | None:
    return next(filter(None, (store.get(shelf, key) for shelf in SHELVES)), None)


def put(store: Store, key: str, data: bytes) -> None:
    """Keep a value while it is among the latest `SHELF_SIZE`."""
    keys = {shelf: set(store.keys(shelf)) for shelf in SHELVES}
    # A shelf that is overfull, or full beside a full one, is from an older release or a race.
    for shelf in SHELVES:
        if len(keys[shelf]) > SHELF_SIZE or min(map(len, keys.values())) >= SHELF_SIZE:
            store.delete(shelf)
            keys[shelf] = set()
    filling, other = sorted(SHELVES, key=lambda shelf: len(keys[shelf]) >= SHELF_SIZE)
    if len(keys[filling] | {key}) >= SHELF_SIZE:
        store.delete(other)
    store.put(filling, key, data)
