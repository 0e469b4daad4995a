"""What source shows and results cannot. The parsers are in `rolebound.runners.languages`.

| File | Knows |
|---|---|
| `titles` | where a reported test is written |
| `links` | which helper, fixture or value a name stands for |
| `bodies` | a test with all that it uses: its assertions, and the code that it calls |
| `revision` | which test became which, and what was done to it |
| `suppressions` | the comments and attributes that silence a linter |
"""
