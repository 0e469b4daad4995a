"""Runs that outlive a machine: each step is a Temporal activity, over a store that all share."""

from rolebound.hosts._extras import needs_extra

with needs_extra("temporal", python=(3, 11)):
    from ._activities import activities
    from ._workflow import WorkflowRun, workflow_runner

__all__ = ["WorkflowRun", "activities", "workflow_runner"]
