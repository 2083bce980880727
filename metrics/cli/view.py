"""``segsight view``"""

import importlib.resources
from argparse import Namespace

from .output import say


def run(options: Namespace) -> int:
    from streamlit.web import cli

    if options.reference:
        _open(options)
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


def _open(options: Namespace) -> None:
    """What is named belongs to this computer's user, so visitors from other addresses never see it."""
    from ..cohort.cohort import Cohort
    from ..cohort.store import SUFFIX
    from ..io import files
    from .inputs import Inputs

    workspace = importlib.import_module("segsight.pages.parts.workspace")
    reference = files.as_path(options.reference)
    if reference.suffix == SUFFIX:
        study = workspace.Study.of_cohort(Cohort.open(reference), reference.stem)
    else:
        inputs = Inputs.of(options)
        pairing = inputs.pairing()
        if not inputs.is_cohort:
            inputs.result()  # Refuse here, where the options that are the way out can be typed.
        study = workspace.Study(files.stem(reference), pairing, inputs.protocol)
    workspace.add(study, "local")
    if options.address:
        say("Note: on any address but this computer's own, the files named here are not shown.")
