"""`go test`."""

from rolebound.runners import Runner
from rolebound.runners.languages.go import GO

RUNNER = Runner(name="go", command=r"\bgo test\b", languages=GO)
