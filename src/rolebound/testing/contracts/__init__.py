"""What each port promises, as pytest classes for an adapter's tests to inherit."""

import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{m}" for m in ("executor", "store", "workspace")))

from .executor import ExecutorContract  # noqa: E402
from .store import StoreContract  # noqa: E402
from .workspace import WorkspaceContract  # noqa: E402

__all__ = ["ExecutorContract", "StoreContract", "WorkspaceContract"]
