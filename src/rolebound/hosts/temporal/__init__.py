"""Runs that outlive a machine: each step is a Temporal activity, over a store that all share.

Import this under `workflow.unsafe.imports_passed_through()` in a module that defines workflows.
"""

from rolebound.hosts._extras import needs_extra

with needs_extra("temporal", python=(3, 11)):
    from ._activities import activities
    from ._workflow import WorkflowRun

__all__ = ["WorkflowRun", "activities"]
