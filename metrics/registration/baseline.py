"""The unregistered pair, which every study of registrations has as a method."""

BEFORE = "before"
