"""The Builder. Its public names are in `roles.supergoal`, after the system that it comes from.

This package cannot be called `builder`: importing it would replace the role, `roles.builder`.
"""
