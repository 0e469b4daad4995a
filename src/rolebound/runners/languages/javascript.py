"""JavaScript and TypeScript."""

from rolebound.runners.languages import Language

JAVASCRIPT = (
    Language((".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"), lambda data: None),
)
