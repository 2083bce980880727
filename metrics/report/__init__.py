"""Tables and reports, for files and for the terminal."""
