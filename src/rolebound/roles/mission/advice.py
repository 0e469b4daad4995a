"""What several of the mission worker's refusals tell it to do."""

NOT_YOURS = "If you did not change a file, leave it alone and ask: the coordinator can disown it."
CANNOT_UNDO = "Other people's commits are built on these, so do not undo them. Ask."
