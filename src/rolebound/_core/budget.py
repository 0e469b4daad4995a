"""The limits at which the library ends a run that is getting nowhere."""

from attrs import frozen


@frozen(kw_only=True)
class Budget:
    """When the library ends a run that is getting nowhere. None is no limit.

    Attributes:
        steps: Calls of the role's tools, refused ones included.
        seconds: Time spent running. Time spent waiting or suspended is free.
        refusals: Refusals with no progress between them: the same work, and no accepted move.
        stops: Vetoes, with no progress between them, of a worker that tries to stop.
    """

    steps: int | None = None
    seconds: float | None = None
    refusals: int | None = 5
    stops: int | None = 3
