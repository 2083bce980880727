"""Statistics over one metric's values: summaries, tests and rankings. Each returns a table or a record."""
