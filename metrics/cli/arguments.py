"""Each command's arguments."""

import argparse

from ..options import OPTIONS, Group
from ..report.command import flag
from ..study.tasks import REGISTRATION, SEGMENTATION
from .flags import add_options

_SOURCES = "files, folders or patterns; NAME=PATH names a method"


def _pair(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REFERENCE", nargs="?", help="a file, a folder, or a pattern with {case}")
    parser.add_argument("predictions", metavar="PREDICTION", nargs="*", help=_SOURCES)
    parser.add_argument("--image", metavar="PATH", help="the scan, or a folder or a pattern of scans")
    hint = "further humans' labels, as a yardstick; with them, no prediction is needed"
    parser.add_argument("--raters", action="extend", nargs="+", default=[], metavar="NAME=PATH", help=hint)
    parser.add_argument("--manifest", metavar="FILE.csv", help="a row for each case and method, in place of these")


def _options(parser: argparse.ArgumentParser, *, without: Group | None = Group.TRANSFORMS) -> None:
    groups = add_options(parser, (option for option in OPTIONS.values() if option.group is not without))
    cohorts = groups[Group.COHORT]
    hint = "What a failure's distance counts as in summaries: diagonal, exclude, or a distance. By default, diagonal."
    cohorts.add_argument("--misses", default="diagonal", metavar="RULE", help=hint)
    cohorts.add_argument("--by", metavar="COLUMN", help="Summarise each group of an attribute, such as site or volume.")
    hint = "Summarise only the cases with these values of an attribute. It can be given again for another."
    cohorts.add_argument("--where", action="append", default=[], metavar="site=A,B", help=hint)
    cohorts.add_argument(
        "--summary",
        action="append",
        default=[],
        metavar="FILE",
        help="Write the paper's table as .tex, .md or .xlsx, or every statistic as .csv.",
    )
    cohorts.add_argument(
        "--across", choices=("methods", "structures"), help="The table's columns; by default, the fewer."
    )
    cohorts.add_argument("--median", action="store_true", help="The table has medians and quartiles.")
    hint = "Draw the best, median and worst case as .pdf, .svg or .png."
    cohorts.add_argument("--figure", metavar="FILE", help=hint)
    cohorts.add_argument("--rank-by", metavar="dice,hd95", help="The leaderboard's metrics. By default, Dice and HD95.")
    hint = "How the leaderboard ranks. By default, the first."
    cohorts.add_argument("--scheme", choices=("aggregate-then-rank", "rank-then-aggregate"), help=hint)


def _registration_inputs(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the pair: files, or folders with a file for each pair")
    for role in REGISTRATION.shared_roles:
        group.add_argument(flag(role.name), metavar="PATH", help=role.help)
    hint = "In place of these: a table with a row for each pair and method, or Learn2Reg's dataset.json."
    group.add_argument("--manifest", metavar="FILE", help=hint)
    group = parser.add_argument_group("each method: repeat the option, and write NAME=PATH to name it")
    for role in REGISTRATION.method_roles:
        group.add_argument(flag(role.name), action="extend", nargs="+", default=[], metavar="PATH", help=role.help)
    parser.add_argument("-o", "--output", metavar="FOLDER", help="write the tables there, as CSV")
    parser.add_argument("--failures", action="store_true", help="say where and why each structure of one pair fails")
    parser.add_argument("--view", action="store_true", help="open the dashboard on it")
    _server(parser)


def _server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, metavar="N", help="the port to listen on (default: 8501, or the next free one)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--address", metavar="IP", help="listen there, as on 0.0.0.0 for a class (default: 127.0.0.1)")
    parser.add_argument("--forget", action="store_true", help="keep no recent studies, scores or marks afterwards")


def view(parser: argparse.ArgumentParser) -> None:
    _pair(parser)
    _server(parser)
    add_options(parser, SEGMENTATION.options)


def score(parser: argparse.ArgumentParser) -> None:
    _pair(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write .csv or .json; - is CSV on standard output")
    parser.add_argument(
        "--failures", action="store_true", help="say where and why it fails; for folders, what to fix first"
    )
    parser.add_argument("--lesions", metavar="FILE.csv", help="write a row for each lesion or object")
    parser.add_argument("--export", metavar="FOLDER", help="write error maps, meshes and markups for 3D Slicer there")
    parser.add_argument("--mesh", choices=("vtp", "ply", "none"), help="the exported meshes' format (default: vtp)")
    _options(parser)


def pairs(parser: argparse.ArgumentParser) -> None:
    _pair(parser)
    add_options(parser, SEGMENTATION.options)


def aliases(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE.csv", help="write them as a table for --aliases")
    pairs(parser)


def report(parser: argparse.ArgumentParser) -> None:
    _pair(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="write .html, or without pictures .md or .tex"
    )
    _options(parser)


def registration(parser: argparse.ArgumentParser) -> None:
    _registration_inputs(parser)
    _options(parser, without=None)


def conventions(parser: argparse.ArgumentParser) -> None:
    _pair(parser)
    parser.add_argument(
        "--between", nargs=2, metavar="NAME", help="break the gap between two conventions into its causes"
    )
    parser.add_argument("--reported", metavar="NUMBER", help="say which conventions and slips give this number")
    parser.add_argument(
        "--metric", metavar="KEY", help="the metric for those, and for a cohort's ranking (default: hd95)"
    )
    _options(parser)


def explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", metavar="METRIC", help="a metric's key or a convention; by default, all")
