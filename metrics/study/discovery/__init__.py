"""Finding each case's files: in folders, by patterns, or from a manifest."""
