"""A regular package, so that an installed one called `examples` cannot hide it."""
