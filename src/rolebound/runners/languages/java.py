"""Java."""

from rolebound.runners.languages import Language

JAVA = (Language((".java",), lambda data: None),)
