"""The built-in roles. Each is built on first use."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy

if TYPE_CHECKING:
    from rolebound.roles._assistant.role import assistant
    from rolebound.roles._builder.role import builder
    from rolebound.roles.mission.role import mission_worker
    from rolebound.roles.spec.role import spec_worker

__all__ = ["assistant", "builder", "mission_worker", "spec_worker"]
__getattr__ = lazy(
    __name__,
    {
        "assistant": "._assistant.role",
        "builder": "._builder.role",
        "mission_worker": ".mission.role",
        "spec_worker": ".spec.role",
    },
)
