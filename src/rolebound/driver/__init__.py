"""The one synchronous driver behind `Run`: journal, step, host tools, start and handoff."""
