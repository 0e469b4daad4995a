"""The names of the states in which a run waits for someone other than the worker."""

WAITING = "waiting"
"""For an answer. The `questions` policy supplies this state."""
AWAITING_REVIEW = "awaiting_review"
AWAITING_PARTNER = "awaiting_partner"
AWAITING_RESULTS_REVIEW = "awaiting_results_review"
AWAITING_ACCEPTANCE = "awaiting_acceptance"
