"""Go."""

from rolebound.runners.languages import Language

GO = (Language((".go",), lambda data: None),)
