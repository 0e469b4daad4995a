"""Roles, guards, events and the machine, as values. Nothing here does I/O or knows of files."""
