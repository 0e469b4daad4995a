"""The tools that a test drives. CI installs them all, so there none is ever skipped."""

import os
import shutil

import pytest

IN_CI = os.environ.get("CI") == "true"


def needs(*programs):
    """Skip a test where a program, or a file given by its path, is missing."""
    missing = [name for name in programs if not (shutil.which(name) or os.path.exists(name))]
    return pytest.mark.skipif(bool(missing) and not IN_CI, reason=f"needs {', '.join(missing)}")
