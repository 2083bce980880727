"""The ``segsight`` command. It imports no engine until a command runs, so that help is immediate."""

import argparse
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from ..errors import CasesLeftOut, InputError, prefixed
from .parser import build_parser


def entry() -> int:
    """Imports make a million objects that live to the end. Searching them for garbage would add half a second."""
    gc.set_threshold(200_000, 20, 20)
    options = _parse(sys.argv[1:])
    from ..io.quiet import quieten_readers

    quieten_readers()
    status = _run(options)
    gc.freeze()
    return status


def main(arguments: Sequence[str]) -> int:
    """Returns 0 if all went well, 1 if some cases failed, and 2 for bad input."""
    return _run(_parse(arguments))


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    return build_parser(arguments).parse_args(arguments)


def _run(options: argparse.Namespace) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings(action="ignore", category=CasesLeftOut):  # Each output says so itself.
            status = importlib.import_module(f".{options.command}", __package__).run(options)
        sys.stdout.flush()
    except InputError as error:
        from .output import say

        for message in error.messages:
            say(prefixed("segsight: ", message))
        return 2
    except KeyboardInterrupt:
        print("\nsegsight: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python fails again as it exits.
        return 0
    except (OSError, MemoryError) as error:
        print(f"segsight: {str(error) or 'There is not enough memory.'}", file=sys.stderr)
        return 2
    return status
