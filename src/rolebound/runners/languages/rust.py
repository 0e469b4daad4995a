"""Rust."""

from rolebound.runners.languages import Language

RUST = (Language((".rs",), lambda data: None),)
