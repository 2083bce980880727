"""Names, aliases, landmarks and other small tables."""
