"""The limits at which the library ends a run that is getting nowhere."""

from attrs import frozen


@frozen(kw_only=True)
class Budget:
    """When the library ends a run that is getting nowhere. None is no limit.

    A run that spends its `stops` ends failed, and one that spends any other limit ends blocked.
    Progress is a change to the files or the commit, or any accepted call or decision but
    `run_checks`. Time is looked at on each call, and a running check has its own timeout.

    Attributes:
        steps: Calls of the role's tools, refused ones included.
        seconds: Time spent running. Time spent waiting or suspended is free.
        refusals: Refusals with no progress between them: the same work, and no accepted move.
        stops: Vetoes, with no progress between them, of a worker that tries to stop.
        refused_calls: Refused calls of the host's own tools, since the user last spoke. A role
            with no workspace allows 30, unless it is given a budget.
        call_seconds: How long a call of a host's tool may be under way. After that it is taken to
            have given no result. This ends no run.
    """

    steps: int | None = None
    seconds: float | None = None
    refusals: int | None = 5
    stops: int | None = 3
    refused_calls: int | None = None
    call_seconds: float | None = 300
