"""Gathering facts through the ports."""
