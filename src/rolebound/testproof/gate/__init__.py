"""The gate: the files that decide whether the checks pass, as opposed to those being checked.

A file's name is the first guess (`file_names`). For a file that has changed, who uses it has the
last word, and that is asked of the starting tree, so that the work cannot talk a file out of the
gate. `members` decides, from these:

| File | Knows |
|---|---|
| `product` | what the product's code uses, which is never gate |
| `support` | the helpers and expected output that only tests use |
| `tooling` | the programs that are checks, with their modules and inputs |
| `scripts`, `recipes`, `command_lines` | what a check's command runs |
| `references`, `imports` | what one file imports or names |
| `mixed_files`, `inline_tests` | files that are both gate and source |
"""
