"""From stored values to structures: what the files show, the reading that follows, and its use."""
