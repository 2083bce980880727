"""Deciding what a source's files mean, from their evidence. No file is read here. `sources` is the way in."""
