"""Choosing a store by its URL."""

from __future__ import annotations

from rolebound import stores
from rolebound._store_urls import POSTGRES_PREFIXES
from rolebound.errors import StoreError


def open_store(
    url: str,
) -> stores.MemoryStore | stores.SQLiteStore | stores.JSONLinesStore | stores.PostgresStore:
    """Open the store that a URL names.

    Args:
        url: `memory:`, `sqlite:///FILE`, `jsonl:///FOLDER` or `postgresql://...`. A path is all
            that follows the three slashes, as it is: an absolute one makes them four.

    Returns:
        The store.

    Raises:
        StoreError: The URL has none of those forms.
    """
    scheme, _, path = url.partition(":///")
    if url == "memory:":
        return stores.MemoryStore()
    if scheme == "sqlite" and path:
        return stores.SQLiteStore(path)
    if scheme == "jsonl" and path:
        return stores.JSONLinesStore(path)
    if url.startswith(POSTGRES_PREFIXES):
        return stores.PostgresStore(url)

    from rolebound._secrets import redact

    raise StoreError(
        f"{redact(url)!r} names no store. "
        "Use memory:, sqlite:///FILE, jsonl:///FOLDER or postgresql://HOST/DATABASE."
    )
