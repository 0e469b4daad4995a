"""Vibe2Spec's record format. Nothing here knows of a run.

`strict_json` parses a file. `kinds` gives each kind of record its shape, in the language of
`shapes`, and `consistency` the rules between its fields. `graph` loads all that a record links to.
`readiness`, `reviews` and `rules` judge a step, a review and an observation. `writer` writes.
"""
