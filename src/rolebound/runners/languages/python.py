"""Python."""

from rolebound.runners.languages import Language

PYTHON = (Language((".py", ".pyi"), lambda data: None),)
