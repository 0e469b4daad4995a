"""The results that runs share take bounded room."""

import pytest

from rolebound.stores import MemoryStore
from rolebound.testproof import baseline_cache as checks_cache
from rolebound.testproof.baseline_cache import SHELF_SIZE, SHELVES


@pytest.mark.parametrize("left", [(0, 0), (5000, 0), (SHELF_SIZE, SHELF_SIZE)])
def test_the_latest_are_kept_and_the_rest_go(left):
    store = MemoryStore()
    for shelf, count in zip(SHELVES, left, strict=True):
        for n in range(count):
            store.put(shelf, f"old {n}", b"old")
    for n in range(5 * SHELF_SIZE):
        checks_cache.put(store, str(n), b"%d" % n)
        oldest = max(0, n - SHELF_SIZE + 1)
        assert checks_cache.get(store, str(oldest)) == b"%d" % oldest
        assert sum(len(store.keys(shelf)) for shelf in SHELVES) < 2 * SHELF_SIZE
    assert checks_cache.get(store, "0") is checks_cache.get(store, "old 0") is None
