"""For a role that reads or writes files of its own, such as a plan or a log."""

from rolebound._disk import file_digest, read_limited, replacing, write_atomically
from rolebound._work.patterns import is_under

__all__ = ["file_digest", "is_under", "read_limited", "replacing", "write_atomically"]
