"""What a role on files adds to the core, and the facts that are observed of those files.

`Role`, `Brief`, `Handoff` and `RunView` each extend the `Base…` class of that name in `_core`.
"""
