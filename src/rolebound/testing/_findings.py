"""The base of the results of `explore`, `coverage`, `mutate` and `replay`."""

from abc import ABC, abstractmethod


class Findings(ABC):
    """A result that explains itself when printed. It is true when it is `ok`."""

    @property
    @abstractmethod
    def ok(self) -> bool: ...

    @abstractmethod
    def __str__(self) -> str: ...

    def assert_ok(self) -> None:
        """Fail with the whole explanation, which a plain `assert` would cut short."""
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return str(self)
