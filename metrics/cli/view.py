"""``segsight view``"""

import importlib.resources
from argparse import Namespace
from typing import Any

from .output import say


def run(options: Namespace) -> int:
    if options.reference:
        open_files(options)
    return serve(options)


def serve(options: Namespace) -> int:
    from streamlit.web import cli

    flags = {
        "server.port": options.port,
        "server.address": options.address,
        "server.headless": options.no_browser or None,
    }
    script = importlib.resources.files("segsight.pages") / "serve.py"
    cli.main(
        ["run", str(script), *(f"--{name}={value}" for name, value in flags.items() if value is not None)],
        standalone_mode=False,
    )
    return 0


def offer(options: Namespace, *arguments: Any, **settings: Any) -> None:
    """Make a study for this computer's user. Visitors from other addresses never see it."""
    workspace = importlib.import_module("segsight.pages.parts.workspace")
    workspace.add(workspace.Study(*arguments, **settings), "local")
    if options.address:
        say("Note: on any address but this computer's own, the files named here are not shown.")


def open_files(options: Namespace) -> None:
    from ..cohort.store import SUFFIX
    from ..io import files
    from .inputs import Inputs, open_saved

    reference = files.as_path(options.reference)
    if reference.suffix == SUFFIX:
        cohort = open_saved(options)
        return offer(options, reference.stem, cohort.pairing, cohort.protocol, cohort.is_registration, cohort=cohort)
    inputs = Inputs.of(options)
    if not inputs.is_cohort:
        inputs.result()  # Refuse here, where the options that are the way out can be typed.
    return offer(options, files.stem(reference), inputs.pairing(), inputs.protocol, pair_again=inputs.pairing)
