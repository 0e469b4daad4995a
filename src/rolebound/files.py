"""For a role that reads or writes files of its own, such as a plan or a log."""

from rolebound._disk import file_digest, read_limited, write_atomically

__all__ = ["file_digest", "read_limited", "write_atomically"]
