"""Running a study: scoring its cases, and the further passes over their files."""
