"""What roles share: choices, scope, other people's work, and the proof that tests pass."""
