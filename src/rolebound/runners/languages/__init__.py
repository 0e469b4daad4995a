"""Reading source with real parsers. Each file here knows one language, and its tests' idioms."""

from rolebound.runners.languages._module import Comment, Definition, Language, Module

__all__ = ["Comment", "Definition", "Language", "Module"]
