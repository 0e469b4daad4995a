"""npm, pnpm and yarn. They report nothing themselves, but start the runners that do."""

from __future__ import annotations

from rolebound.runners import Runner

RUNNER = Runner(
    name="npm",
    command=r"\b(npm|pnpm|yarn)( run)? test\b",
    settings="""
        **/.npmrc **/.yarnrc **/.yarnrc.yml **/.pnpmfile.cjs **/.c8rc* **/.nycrc* **/c8.config.*
        **/nyc.config.* **/.taprc **/ava.config.* **/.env.test
    """,
)
