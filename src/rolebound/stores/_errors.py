"""The errors that every store words alike."""

from rolebound.errors import ConflictError, StoreError


def conflict(run_id: str, position: int) -> ConflictError:
    return ConflictError(
        f"Position {position} is not the next in the journal of run {run_id!r}. "
        "Read the journal again before appending."
    )


def too_new(place: object, found: int, known: int) -> StoreError:
    return StoreError(
        f"The store at {place} has format {found}, and this rolebound reads format {known}. "
        "Nothing was changed. Upgrade rolebound to open it."
    )
