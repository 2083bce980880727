"""Remakes options.md and names.md from the declarations."""

import argparse
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import segsight
from segsight.cli.parser import COMMANDS, build_parser
from segsight.options import OPTIONS, Group, as_text
from segsight.report.command import flag

MADE = "This page is made from the code by `python docs/generate.py`."
# What these classes promise. Their other members serve the dashboard and the command.
MEMBERS = {
    "Result": "table notes errors overview summary score surfaces failures lesions cautions agreement show",
    "Cohort": "open table attributes summary compare verdict ranking leaderboard where per with_metadata findings"
    " error_budget confusions failures patterns step_effects subgroups volume_agreement lesions lesion_recall agreement"
    " against_raters suggested_tolerances skipped pairs worst_pairs landmarks volume_changes advice common_space"
    " review reviews outdated_reviews show",
    "Registration": "summary table labels landmarks volume_changes worse finding advice notes folds jacobian distance"
    " inverse_error show",
    "Evaluator": "update compute reset",
}


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def table(title: str, *headings: str) -> list[str]:
    return ["", f"## {title}", "", row(*headings), "|---" * len(headings) + "|"]


def options() -> Iterator[str]:
    yield "# Every option\n"
    yield "An option is a flag of the command, a keyword of the library and a control on the Open page, and means the"
    yield "same in each. One that is marked † can be [given for one method alone](reference.md)."
    yield MADE
    for group in Group:
        yield from table(group.value[0].upper() + group.value[1:], "Flag, with an example", "Keyword", "Meaning")
        for option in (one for one in OPTIONS.values() if one.group is group):
            typed = f"{flag(option.name)} {'|'.join(option.choices) or option.example}".strip()
            default = f" By default, `{as_text(option.default)}`." if option.default else ""
            yield row(f"`{typed}`", f"`{option.name}`{' †' * option.by_method}", option.help + default)
    takers: dict[tuple[str, str], list[str]] = {}
    for name, command in _commands().items():
        for action in command._actions:
            if action.option_strings and action.dest not in (*OPTIONS, "help"):
                value = action.metavar or "|".join(action.choices or ())
                typed = f"{action.option_strings[0]} {value}".strip()
                takers.setdefault((typed, (action.help or "").replace("%%", "%")), []).append(name)
    yield from table("Flags of the commands alone", "Flag", "Of", "Meaning")
    for (typed, words), names in takers.items():
        yield row(f"`{typed}`", ", ".join(names), words[:1].upper() + words[1:].rstrip(".") + ".")


def _commands() -> dict[str, argparse.ArgumentParser]:
    (commands,) = (one for one in build_parser()._actions if isinstance(one, argparse._SubParsersAction))
    return {name: commands.choices[name] for name in COMMANDS}


def _described(name: str, thing: Any) -> str:
    """With the first paragraph of its docstring, and a function's parameters other than the options."""
    words = (inspect.getdoc(thing) or "").partition("\n\n")[0].replace("``", "`")
    if thing in vars(segsight.plots).values():  # The rest is on what a click in the dashboard gets.
        words = words.replace("\n", " ").partition(". ")[0].rstrip(".") + "."
    if inspect.isfunction(thing):
        given = [one for one in inspect.signature(thing).parameters.values() if one.name not in ("self", "cls")]
        has_options = "convention" in [one.name for one in given]
        own = [one.name for one in given if not (has_options and one.name in OPTIONS)]
        name += f"({', '.join([*own, *['**options'] * has_options])})"
    return row(f"`{name}`", words)


def names() -> Iterator[str]:
    yield "# Every public name\n"
    yield "`help()` says more about each, and [Every option](options.md) lists the `options`."
    yield MADE
    for module in (segsight, segsight.plots):
        yield from table(module.__name__, "Name", "Meaning")
        public = (name for name in module.__all__ if name not in ("plots", "__version__"))
        yield from (_described(name, getattr(module, name)) for name in public)
    for title, members in MEMBERS.items():
        yield from table(title, "Name", "Meaning")
        for name in members.split():
            member = inspect.getattr_static(getattr(segsight, title), name)
            yield _described(name, getattr(member, "__func__", member))


PAGES = {"options.md": options, "names.md": names}

if __name__ == "__main__":
    for page, lines in PAGES.items():
        Path(__file__).with_name(page).write_text("\n".join(lines()) + "\n", "utf-8")
