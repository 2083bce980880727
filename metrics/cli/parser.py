"""Every command's options."""

import argparse

from .. import __version__

_SOURCES = "files or folders; NAME=PATH names a method"


def _scoring(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("scoring")
    group.add_argument("--metrics", metavar="A,B", help="keys from `segsight explain`, or all")
    group.add_argument("--convention", metavar="NAME", help="whose surface and percentile to use (default: monai)")
    group.add_argument("--tolerance", metavar="MM", help="for NSD and failure regions (default: 2)")
    group = parser.add_argument_group("structures")
    group.add_argument("--labels", nargs="+", metavar="A,B", help="only these labels, names or regions")
    group.add_argument(
        "--region", action="append", dest="regions", metavar="NAME=A,B", help="merge labels into a region"
    )
    group.add_argument("--ignore", metavar="A,B", help="leave out the voxels that have these labels in the reference")
    group.add_argument("--map", action="append", dest="mapping", metavar="PRED=REF", help="pair two labels or names")
    group.add_argument("--names", metavar="FILE", help="a dataset.json, an ITK-SNAP or FreeSurfer table, or a CSV")
    group = parser.add_argument_group("reading")
    group.add_argument("--threshold", metavar="LEVEL", help="for probabilities or logits: a number, or otsu")
    group.add_argument("--spacing", metavar="A,B,C", help="voxel size in mm, in the order of the reference's axes")
    group.add_argument("--resample", action="store_true", help="resample predictions that lie on another grid")
    group.add_argument("--reference-geometry", action="store_true", help="ignore the predictions' own geometry")
    group.add_argument("--channel-axis", choices=("first", "last"), help="where an array's channels are")
    group.add_argument("--per-structure", action="store_true", help="a folder is one case, with a file per structure")


def _pair(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument("reference", metavar="REFERENCE", nargs="?" if optional else None, help="a file or a folder")
    parser.add_argument("predictions", metavar="PREDICTION", nargs="*" if optional else "+", help=_SOURCES)
    parser.add_argument("--image", metavar="PATH", help="the scan, or a folder of scans")


def _cohort(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cohorts")
    group.add_argument("--cases", metavar="A,B", help="only these cases, or a text file with one on each line")
    group.add_argument(
        "--misses", default="diagonal", metavar="RULE", help="diagonal (default), exclude, or a distance"
    )
    group.add_argument(
        "--summary", action="append", default=[], metavar="FILE", help="the summary as .csv, .md or .tex"
    )
    group.add_argument("--jobs", type=int, metavar="N", help="cases at a time (default: one per core)")
    group.add_argument(
        "--memory", type=float, metavar="GB", help="memory to stay within (default: half of what is free)"
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="score on this Dask cluster")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="segsight", description="Score segmentations, and see where they are wrong.")
    parser.add_argument("--version", action="version", version=f"segsight {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    view = command("view", "open the dashboard: on the samples, a case, folders or saved results")
    _pair(view, optional=True)
    view.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next free one")
    view.add_argument("--no-browser", action="store_true", help="do not open a browser")
    view.add_argument("--address", metavar="IP", help="serve others, who get only the samples and their own uploads")
    view.add_argument("--cases", metavar="A,B", help="only these cases of a folder")
    _scoring(view)

    score = command("score", "score a case or folders of cases")
    _pair(score)
    score.add_argument("-o", "--output", metavar="FILE", help="write .csv or .json; - is CSV on standard output")
    score.add_argument("--failures", action="store_true", help="say where each structure is wrong, and why")
    _scoring(score)
    _cohort(score)

    report = command("report", "write one HTML page with tables, plots and the worst cases")
    _pair(report, optional=True)
    report.add_argument("-o", "--output", metavar="FILE.html", required=True)
    _scoring(report)
    _cohort(report)

    explain = command("explain", "say how a metric or a convention is defined")
    explain.add_argument("topic", nargs="?", metavar="METRIC", help="a metric's key or a convention; by default, all")
    return parser
