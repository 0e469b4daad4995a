"""The events that `run.events` and subscribers can rely on. A journal holds other kinds too."""

from rolebound._core.events import Closed, Event, Moved, Refused, Started

__all__ = ["Closed", "Event", "Moved", "Refused", "Started"]
