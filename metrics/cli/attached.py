"""The dashboard that `segsight.view` starts. It reads its settings from its input, and ends when that is closed."""

import json
import shutil
import signal
import sys
import threading
from argparse import Namespace

from .view import serve_key


def _end_with_the_input() -> None:
    sys.stdin.read()
    signal.raise_signal(signal.SIGTERM)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        threading.Thread(target=_end_with_the_input, daemon=True).start()
        serve_key(Namespace(port=settings["port"], address=None, no_browser=not settings["browser"]), settings["key"])
    finally:
        shutil.rmtree(settings["folder"], ignore_errors=True)


if __name__ == "__main__":
    main()
