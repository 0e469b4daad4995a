"""Maven's Surefire."""

from rolebound.runners import Runner
from rolebound.runners.languages.java import JAVA

RUNNER = Runner(name="surefire", command=r"\bmvnw?\b", languages=JAVA)
