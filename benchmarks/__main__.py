"""``python -m benchmarks [SECTION...]`` prints each section's table as Markdown."""

import argparse
import importlib
import tempfile
from pathlib import Path

SECTIONS = (
    "engine",
    "batches",
    "peers",
    "surfaces",
    "accuracy",
    "scaling",
    "loading",
    "finding",
    "registration",
    "commands",
    "release",
    "features",
    "diagnosis",
    "verdict",
    "calibration",
    "inspector",
    "dashboard",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; by default, all")
for section in parser.parse_args().sections or SECTIONS:
    if section not in SECTIONS:
        parser.error(f"there is no section {section}")
    with tempfile.TemporaryDirectory() as folder:
        importlib.import_module(f".{section}", __package__).run(Path(folder))
