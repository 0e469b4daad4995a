"""Files that desktops, editors and coding agents leave about, which are nobody's work."""

import re

_LOCAL_SETTINGS = re.compile(
    r"""(?x) (^|/) (
        \.(claude|codex|cursor|factory|gemini|qwen)/(settings|config)\.local\.(json|toml)
      | CLAUDE\.local\.md | \.opencode/package\.json
    ) \Z"""
)
_DEBRIS = re.compile(
    r"""(?x) (^|/) (
        \.DS_Store | \._[^/]+ | (eh)?[Tt]humbs\.db | [Dd]esktop\.ini | \.nfs[0-9a-f]{16,}
      | [^/]+\.sw[op] | \.[^/]+\.sw[a-n] | \.[^/]+\.kate-swp | [^/]+~ | \.\#[^/]+ | \#[^/]+\#
      | \.aider\.(chat\.history\.md|input\.history|tags\.cache\.v\d+/.+)
      | \.opencode/(\.gitignore|bun\.lock|package-lock\.json|node_modules/.+)
    ) \Z"""
)


def is_litter(path: str) -> bool:
    return is_local_settings(path) or _DEBRIS.search(path) is not None


def is_local_settings(path: str) -> bool:
    """Unlike other litter, a person may have written these, and would miss them."""
    return _LOCAL_SETTINGS.search(path) is not None
