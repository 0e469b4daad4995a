"""The one engine behind `Run`: the step, the journal, effects, and starting and closing a run."""
