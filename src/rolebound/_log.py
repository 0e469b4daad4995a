"""The library's logger: silent until the host configures `logging`, and never on stdout."""

import logging
from functools import cache
from typing import Any

_logger = logging.getLogger("rolebound")
_logger.addHandler(logging.NullHandler())


def log(event: str, /, **fields: Any) -> None:
    if _logger.isEnabledFor(logging.INFO):
        _structured().info(event, **fields)


def log_error(event: str, /, **fields: Any) -> None:
    """Log the exception being handled, which the run has dealt with."""
    _structured().error(event, exc_info=True, **fields)


@cache
def _structured() -> Any:
    # Imported on first use: a hook pays for start-up on every tool call.
    import structlog

    return structlog.wrap_logger(
        _logger,
        wrapper_class=structlog.stdlib.BoundLogger,
        processors=[structlog.stdlib.render_to_log_kwargs],
    ).bind()
