"""Gradle's test tasks, which write JUnit XML unasked. Ids are `classname::name`."""

from __future__ import annotations

from rolebound.runners import Request, Runner, _jvm
from rolebound.runners.languages.java import JAVA

_GRADLE = _jvm.Build(
    command=r"\bgradlew?\b",
    manifests=("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    reports=("build/test-results/*/TEST-*.xml",),
    selects=r"\w:\w*[tT]est\b|\s(:\w|(--tests|-p|-x)\b)|\bcd\s",
    carry_on="--continue",
    crashed=r"'Gradle Test Executor \d+' finished with non-zero|Could not complete execution",
)


def ask(request: Request) -> None:
    # A task whose reports are gone is not up to date, but the build cache would put them back.
    if _GRADLE.modules(request.files):
        _GRADLE.ask(request)
        request.append("GRADLE_OPTS", "-Dorg.gradle.caching=false")


RUNNER = Runner(
    name="gradle",
    command=_GRADLE.command,
    ask=ask,
    read=_GRADLE.read,
    test_files=_jvm.TEST_FILES,
    settings="**/gradlew **/gradle.properties **/gradle/wrapper/",
    languages=JAVA,
    missing_name=_jvm.MISSING_NAME,
)
