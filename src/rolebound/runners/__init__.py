"""Results per test: asking a runner for them, and reading what it wrote."""

from rolebound.runners.formats import MAX_BYTES, read
from rolebound.runners.native import REPORTS, render
from rolebound.runners.results import Names, Report, TestResult, merge

__all__ = ["MAX_BYTES", "REPORTS", "Names", "Report", "TestResult", "merge", "read", "render"]
