from tests.cli.conftest import project, started

__all__ = ["project", "started"]
