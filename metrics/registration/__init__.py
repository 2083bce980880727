"""Judging registrations: by labels, by landmarks, by their fields, and by their images."""
