"""ESLint."""

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT

RUNNER = Runner(
    name="eslint",
    command=r"(?<![\w.@-])eslint(?![\w./-])",
    lints=True,
    settings="""
        **/eslint.config.* **/.eslintrc* **/.eslintignore **/eslint-suppressions.json
        **/.prettierrc* **/prettier.config.* **/.prettierignore **/biome.json* **/.oxlintrc*
    """,
    languages=JAVASCRIPT,
    suppression=r"""(?x)
        (?: // | /\* | <!-- ) \s* (?: eslint-disable-(?:next-)?line | (?P<range> eslint-disable ) )
            (?![\w-]) ( [\ \t]* [\w@][\w@/-]* (?: \s*,\s* [\w@][\w@/-]* )* )?
        | /\*\s* (?P<file> eslint | eslint-env | globals? | exported ) \s+ ([^*]*)
        | (?: // | /\* ) \s* (?: prettier-ignore | biome-ignore | oxlint-disable ) [\w-]*
    """,
    # ESLint complains of a directive that silences nothing, so this one is given a complaint.
    mute="/* eslint-disable */ /* eslint no-warning-comments: [2, {terms: [muted]}] */ // muted",
)
