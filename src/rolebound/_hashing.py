"""SHA-256 for short texts, in a process that lives for milliseconds.

`hashlib` first loads OpenSSL, which would be a tenth of a hook's time. So, like `random`, this
takes the interpreter's own.
"""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hashlib import sha256
else:
    try:
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:  # A build of Python may leave it out.
        from hashlib import sha256


def short_sha256(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]
