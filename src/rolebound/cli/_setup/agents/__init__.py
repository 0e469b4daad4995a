"""A file for each coding agent, which says what it needs in a project."""

from rolebound.cli._setup.agents import claude, codex, copilot, cursor, gemini, opencode, pi

AGENTS = {
    module.AGENT.name: module.AGENT
    for module in (claude, codex, gemini, copilot, cursor, opencode, pi)
}
