"""Roles, guards, events and the machine. Values only: nothing here does I/O."""
