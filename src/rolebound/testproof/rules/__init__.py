"""The rules: pure functions from the evidence to what it proves.

| File | Judges |
|---|---|
| `passing` | whether the checks pass on the work |
| `findings` | which of a linter's findings are new, or were silenced |
| `leftovers` | conflict markers and placeholder comments |
| `as_written` | whether the old tests pass as first written, and what excuses those that do not |
| `new_forms` | whether a declared test's new form proves a change of behaviour |
| `strength` | whether the suite shrank, or a test lost its assertions |
| `warnings` | what is accepted, but deserves a reviewer's look |
| `limits` | what could not be seen |

`verdict` applies them all.
"""
