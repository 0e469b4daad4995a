"""Files that are copied to wherever the checks run, and are loaded there by a tool."""

from functools import cache
from pathlib import Path


@cache
def source(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()
