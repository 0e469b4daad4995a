"""Maven's Surefire and Failsafe, which write JUnit XML unasked. Ids are `classname::name`."""

from rolebound.runners import Runner, _jvm
from rolebound.runners.languages.java import JAVA

_MAVEN = _jvm.Build(
    command=r"\bmvn[wd]?\b",
    manifests=("pom.xml",),
    reports=("target/surefire-reports/TEST-*.xml", "target/failsafe-reports/TEST-*.xml"),
    selects=r"\s(-pl|--projects|-f|--file|-D(it\.)?test)\b|\bcd\s",
    carry_on="--fail-at-end",
    crashed=r"The forked VM terminated without properly saying goodbye|There was a timeout",
)

RUNNER = Runner(
    name="surefire",
    command=_MAVEN.command,
    ask=_MAVEN.ask,
    read=_MAVEN.read,
    test_files=_jvm.TEST_FILES,
    settings="**/.mvn/ **/mvnw **/testng.xml **/junit-platform.properties",
    languages=JAVA,
    missing_name=_jvm.MISSING_NAME,
)
