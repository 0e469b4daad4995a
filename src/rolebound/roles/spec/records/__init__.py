"""Vibe2Spec's record format: reading it strictly, judging it, and writing it. Knows no run."""
