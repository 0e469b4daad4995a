"""Coding agents' hooks: one neutral layer, and a thin dialect for each agent.

A dialect reads its client's event into a `HookEvent`, and writes an `Answer` back in its client's
words. Everything between the two is the same for every agent.
"""
