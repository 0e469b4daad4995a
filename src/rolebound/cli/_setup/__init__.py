"""Setting a project up: what `init`, `install`, `doctor` and `uninstall` share.

Each file in `agents/` says which *entries* its coding agent needs: a hook in a JSON file, a server,
or a script of ours. An entry (`entries`) can add itself to a file's text and remove itself again,
and touches nothing around it (`documents`). Everything else follows from those two functions:

- Installing adds each entry, and uninstalling removes it. `edits` works on every file in memory
  first, so a bad file stops the command before any is written.
- An entry is missing or outdated if adding it would change the file. `diagnosis` reports that, with
  whatever else would keep a hook from firing.

`checks/` guesses a project's checks from its files, and `trial` runs them as the proof would.
"""
