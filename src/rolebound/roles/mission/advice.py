"""What several of the mission worker's refusals tell it to do."""

NOT_YOURS = "If a change is not yours, leave it and call ask: the coordinator can exclude it."
CANNOT_UNDO = "Other people's commits are built on these, so do not undo them. Ask."
