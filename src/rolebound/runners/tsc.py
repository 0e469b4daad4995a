"""The TypeScript compiler."""

from rolebound.runners import Runner
from rolebound.runners.languages.javascript import JAVASCRIPT

RUNNER = Runner(
    name="tsc",
    command=r"(?<![\w.-])(?:(?:vue-)?tsc|tsgo)(?![\w./-])",
    lints=True,
    settings="**/tsconfig*.json **/jsconfig*.json",
    languages=JAVASCRIPT,
    suppression=r"""(?x) (?: //+ | /\* (?: (?: (?!\*/) [\s\S] ){0,2000}? \n )? [\ \t*]* ) \s*
        @ts- (?: ignore | expect-error | (?P<file> (?i:nocheck) ) )
    """,
    mute="// @ts-nocheck",
)
