"""The spec worker: one fully specified step of a Vibe2Spec project."""
