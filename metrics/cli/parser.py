"""The commands."""

import argparse
from collections.abc import Collection

from ..version import __version__

COMMANDS = {
    "view": "open the dashboard: on the samples, a case, folders or saved results",
    "score": "score a case or folders of cases",
    "report": "write a report with tables, plots and the worst cases",
    "pairs": "show how files are paired, and which are not used, without scoring",
    "aliases": "suggest which differently named structures are the same",
    "registration": "judge registrations by labels, landmarks and their fields",
    "conventions": "show every tool's number, and why they differ",
    "explain": "say how a metric or a convention is defined",
}


def build_parser(named: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    """Only the ``named`` commands get their arguments, so that the list of commands is shown at once."""
    parser = argparse.ArgumentParser(prog="segsight", description="Score segmentations, and see where they are wrong.")
    parser.add_argument("--version", action="version", version=f"segsight {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if name in named:
            from . import arguments

            getattr(arguments, name)(command)
    return parser
