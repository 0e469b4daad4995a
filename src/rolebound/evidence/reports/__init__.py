"""Results per test: asking a runner for them, and reading what it wrote."""

from rolebound.evidence.reports.native import REPORTS, render
from rolebound.evidence.reports.reading import MAX_BYTES, read
from rolebound.evidence.reports.results import Names, Report, TestResult, merge

__all__ = ["MAX_BYTES", "REPORTS", "Names", "Report", "TestResult", "merge", "read", "render"]
