"""Maven and Gradle: their reports, and the real tools with Debian's jars."""

import pytest

from rolebound.runners import TestResult
from tests.support.programs import needs
from tests.support.shims import Project

REPOSITORY = "/usr/share/maven-repo"
JUNIT = "/usr/share/java/junit4.jar"
TOTAL = "cart/src/test/java/shop/TotalTest.java"
TAX = "tax/src/test/java/shop/TaxTest.java"


def java(name, **tests):
    methods = "".join(f"@Test public void {n}() {{ {body} }}\n" for n, body in tests.items())
    return f"package shop;\nimport org.junit.*;\npublic class {name} {{\n{methods}}}\n"


SOURCES = {
    TOTAL: java("TotalTest", adds="", later="Assume.assumeTrue(false);"),
    TAX: java("TaxTest", rounds='Assert.fail("wrong tax");'),
}
OUTCOMES = {
    "shop.TotalTest::adds": "passed",
    "shop.TotalTest::later": "skipped",
    "shop.TaxTest::rounds": "failed",
}
REPORT = '<testsuite><testcase classname="shop.TotalTest$Inner" name="adds"/></testsuite>'


@pytest.mark.parametrize(
    ("manifest", "folder"),
    [
        ("pom.xml", "cart/target/surefire-reports"),
        ("pom.xml", "cart/target/failsafe-reports"),
        ("settings.gradle.kts", "cart/build/test-results/integrationTest"),
    ],
)
def test_only_a_fresh_report_is_picked_up(tmp_path, manifest, folder):
    data = "cart/src/test/resources/sample/target/surefire-reports/TEST-data.xml"
    files = {manifest: "", "report": REPORT, data: REPORT, f"{folder}/TEST-old.xml": REPORT}
    project = Project(tmp_path, SOURCES | files | {"cart/src/test/resources/sample/pom.xml": ""})
    assert project.check("true").outcomes == {}
    assert (project.folder / data).exists()
    write = f"cp report {folder}/TEST-new.xml"
    result = project.check(write)
    assert [*result.tests.values()] == [TestResult("shop.TotalTest$Inner::adds", "passed", TOTAL)]
    assert result.problems == []
    crash = "echo \"Process 'Gradle Test Executor 1' finished with non-zero exit value 1\""
    crash += "; echo The forked VM terminated without properly saying goodbye"
    assert "ended its JVM" in project.check(f"{write}; {crash}; false").problems[0]
    javac = f"echo '{TAX}:3: error: cannot find symbol'"
    assert project.check(f"{write}; {javac}; false").outcomes[TAX] == "broken"
    assert f"stopped before it ran {TAX}" in project.check(f"{write}; false").problems[0]


def pom(name, body=""):
    place = "<groupId>shop</groupId><artifactId>{}</artifactId><version>1</version>"
    parent = "" if name == "all" else f"<parent>{place.format('all')}</parent>"
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{parent}{place.format(name)}{body}</project>"
    )


PARENT = """<packaging>pom</packaging><modules><module>cart</module><module>tax</module></modules>
<properties>
  <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties>
<dependencies><dependency>
  <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
</dependency></dependencies>"""


@pytest.mark.slow
@needs("mvn", f"{REPOSITORY}/org/apache/maven/surefire")
def test_maven(tmp_path):
    poms = {"pom.xml": pom("all", PARENT), "cart/pom.xml": pom("cart"), "tax/pom.xml": pom("tax")}
    flaky = 'Assert.assertFalse(new java.io.File("target/seen").mkdir());'
    sources = SOURCES | {TOTAL: java("TotalTest", adds=flaky, later="Assume.assumeTrue(false);")}
    project = Project(tmp_path, poms | sources)
    mvn = f"MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -o -q -Dmaven.repo.local={REPOSITORY} test"
    result = project.check(f"{mvn} -Dsurefire.rerunFailingTestsCount=1")
    assert (result.outcomes, result.problems) == (OUTCOMES, []), result.done.stdout
    rounds = result.tests["shop.TaxTest::rounds"]
    assert (rounds.file, rounds.detail) == (TAX, "java.lang.AssertionError: wrong tax")

    project.write({TOTAL: java("TotalTest", adds="refund();")})
    fate = project.check(mvn).fate(rounds)
    assert fate.outcome == "broken"
    assert "cannot find symbol" in fate.detail


@pytest.mark.slow
@needs("gradle", JUNIT)
def test_gradle_never_answers_from_an_earlier_run(tmp_path):
    build = f"""subprojects {{
        apply plugin: 'java'
        dependencies {{ testImplementation files('{JUNIT}', '/usr/share/java/hamcrest.jar') }}
    }}"""
    files = {
        "settings.gradle": "include 'cart', 'tax'",
        "build.gradle": build,
        "gradle.properties": "org.gradle.caching=true",
        TAX: java("TaxTest", rounds='Assert.assertNull(System.getenv("WRONG"));'),
    }
    project = Project(tmp_path, SOURCES | files)
    gradle = f"gradle --offline --no-daemon -g {tmp_path}/home test --continue"
    assert project.plainly(gradle).returncode == 0
    result = project.check(f"WRONG=1 {gradle}")
    assert (result.outcomes, result.problems) == (OUTCOMES, []), result.done.stderr
    assert result.tests["shop.TaxTest::rounds"].file == TAX
