"""Adapters for the places where agents run. Import the one you use; each is an extra."""
