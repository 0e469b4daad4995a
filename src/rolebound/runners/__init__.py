"""Test runners and linters. Each file here knows one tool, and names its knowledge `RUNNER`.

A runner of your own is a `Runner` too. Name it in your package's `rolebound.runners` entry points.
"""

from rolebound.runners._protocol import Request, Response, Runner
from rolebound.runners._results import Finding, Report, TestResult

__all__ = ["Finding", "Report", "Request", "Response", "Runner", "TestResult"]
