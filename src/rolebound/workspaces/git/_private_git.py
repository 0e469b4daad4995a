"""A git folder of our own, through which git sees files by the starting rules alone.

It shares the repository's objects and nothing else, so no hook, filter or monitor can run, and no
later change of configuration or index flags is seen.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

from ._plumbing import joined, split
from ._repository import Repository
from ._rules import SnapshotRules

# Git LFS without its program or the network: content goes to and from its local store.
_LFS = rb"""set -e
mkdir -p "$LFS/tmp"; t=$(mktemp "$LFS/tmp/rolebound.XXXXXX"); trap 'rm -f "$t"' EXIT
cat > "$t"; size=$(($(wc -c < "$t"))); oid=
if test "$size" -lt 1024 && grep -q '^version https://git-lfs.github.com/spec/' "$t"; then
  oid=$(sed -n 's/^oid sha256:\([0-9a-f]\{64\}\).*/\1/p' "$t")
elif test "$1" = clean && test "$size" != 0; then
  oid=$({ sha256sum || shasum -a 256; } < "$t" | cut -c1-64); test -n "$oid"; new=yes
fi
stored="$LFS/objects/$(echo "$oid" | cut -c1-2)/$(echo "$oid" | cut -c3-4)/$oid"
if test "${new-}" = yes; then
  test -f "$stored" || { mkdir -p "${stored%/*}"; chmod 644 "$t"; mv "$t" "$stored"; }
  printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$oid" "$size"
elif test "$1" = smudge && test -f "$stored"; then cat "$stored"
else cat "$t"
fi
"""


class PrivateGit:
    """Runs git on the work tree, or on a copy, with `folder` in place of `.git`."""

    def __init__(self, repository: Repository, rules: SnapshotRules, folder: str) -> None:
        self.repository, self.rules, self.folder = repository, rules, folder
        self.ignore_option = f"--exclude-from={folder}/ignore"

    def make(self) -> None:
        """Write the folder unless it is there. All of it can be made again from the rules."""
        system = self.repository.system
        if not system.stat(self.folder, ["HEAD"]):
            files = {
                "ignore": os.fsencode(self.rules.ignore),
                "info/attributes": os.fsencode(self.rules.attributes),
                **({"lfs.sh": _LFS} if "lfs" in self.rules.filters else {}),
                "config": bare_config(self.repository),
                "refs/.keep": b"",
                "HEAD": b"ref: refs/heads/none\n",
            }
            system.write({f"{self.folder}/{name}": data for name, data in files.items()})

    def run(
        self,
        *args: str,
        index: str,
        stdin: bytes = b"",
        work_tree: str | None = None,
        config: Iterable[str] = (),
    ) -> bytes:
        env, own = self.isolation(index, work_tree)
        config = [*own, *config]
        return self.repository.git(*args, stdin=stdin, env=env, config=config, cwd=work_tree)

    def isolation(
        self, index: str, work_tree: str | None = None
    ) -> tuple[dict[str, str], list[str]]:
        """The variables and the configuration under which git obeys our rules alone."""
        repository = self.repository
        env = {
            "GIT_DIR": self.folder,
            "GIT_WORK_TREE": work_tree or repository.top,
            "GIT_INDEX_FILE": index,
            "GIT_OBJECT_DIRECTORY": f"{repository.common_dir}/objects",
            "GIT_CONFIG_GLOBAL": "/dev/null",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_ATTR_NOSYSTEM": "1",
        }
        config = [
            *self.rules.config,
            "core.attributesFile=/dev/null",
            "core.safecrlf=false",
        ]
        if "lfs" in self.rules.filters:
            env |= {"LFS": f"{repository.common_dir}/lfs", "LFS_SCRIPT": f"{self.folder}/lfs.sh"}
            config += [f'filter.lfs.{way}=sh "$LFS_SCRIPT" {way}' for way in ("clean", "smudge")]
            config += ["filter.lfs.required=true"]
        return env, config

    def filtered(self, paths: Collection[str], filters: Collection[str]) -> set[str]:
        """Those of the paths that go through one of these filters."""
        if not paths or not any(f"filter={name}" in self.rules.attributes for name in filters):
            return set()
        args = ("check-attr", "-z", "--stdin", "filter")
        words = split(self.run(*args, stdin=joined(paths), index=f"{self.folder}/none"))
        return {path for path, name in zip(words[::3], words[2::3], strict=True) if name in filters}


def bare_config(repository: Repository) -> bytes:
    """The least configuration under which git can read the repository's objects."""
    if repository.algorithm == "sha1":
        return b"[core]\nrepositoryformatversion = 0\n"
    return b"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
