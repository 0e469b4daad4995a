"""Ready-made guards for the calls of the host's own tools."""

from rolebound.policies._call_guards import after, at_most, came_from, same_throughout

__all__ = ["after", "at_most", "came_from", "same_throughout"]
