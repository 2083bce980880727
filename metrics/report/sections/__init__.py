"""The sections of a report. Each is written once, as parts that any layout can set."""
