from tests.support.proof import plain_pytest

__all__ = ["plain_pytest"]
