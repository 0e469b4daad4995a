"""Coverage tools. Their verdict is an exit code, so only the ways round it are known here."""

from rolebound.runners import Runner

RUNNER = Runner(
    name="coverage",
    settings="""
        **/.coveragerc* **/.c8rc* **/c8.config.* **/.nycrc* **/nyc.config.* **/.istanbul.yml
        **/tarpaulin.toml **/.tarpaulin.toml **/.testcoverage.y*ml **/.simplecov
    """,
    suppression=r"""(?x)
        \#\s* (?i: pragma [:\s]?\s* no\s* (?: cover | branch ) ) | \#\s* :nocov:
        | (?: // | /\*+ ) \s* (?: istanbul | [cv]8 | node:coverage ) \s+
            (?: (?P<range> ignore\s+start | disable ) | (?P<file> ignore\s+file )
              | ignore\s+ (?: next (?:\ +\d+)? | if | else ) )
        | \#!?\[ (?: cfg_attr\( [^\]]* )? coverage\(off\) \)? \]
        | \#!?\[ cfg\(not\(tarpaulin(?:_include)?\)\) \]
    """,
)
