"""The library's logger: silent until the application configures structlog or `logging`."""

import logging
import sys
from functools import cache
from typing import Any

_logger = logging.getLogger("rolebound")
_logger.addHandler(logging.NullHandler())
_METHODS = {logging.INFO: "info", logging.ERROR: "error"}


def log(event: str, /, **fields: Any) -> None:
    _emit(logging.INFO, event, fields)


def log_error(event: str, /, **fields: Any) -> None:
    """Log the exception being handled, which the run has dealt with."""
    _emit(logging.ERROR, event, {"exc_info": True, **fields})


def _emit(level: int, event: str, fields: dict[str, Any]) -> None:
    if _application_configured_structlog():
        import structlog

        try:
            getattr(structlog.get_logger("rolebound"), _METHODS[level])(event, **fields)
        except Exception:  # As in `logging`, a broken processor must not break the step.
            _logger.exception("log.failed")
    elif _logger.isEnabledFor(level):
        _standard().log(level, event, **fields)


def _application_configured_structlog() -> bool:
    """Unconfigured, structlog prints to stdout. Asking must not import it: a hook would pay."""
    is_configured = getattr(sys.modules.get("structlog"), "is_configured", None)
    return bool(is_configured and is_configured())


@cache
def _standard() -> Any:
    import structlog

    return structlog.wrap_logger(
        _logger,
        wrapper_class=structlog.stdlib.BoundLogger,
        processors=[structlog.stdlib.render_to_log_kwargs],
    ).bind()
