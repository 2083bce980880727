"""``segsight view``"""

import importlib.resources
import os
from argparse import Namespace
from dataclasses import replace

from ..io import files
from ..study.metadata import read_metadata
from ..study.running.loading import load_one
from ..study.storage.recent_studies import FOLDER_VARIABLE, NO_FOLDER, Entry, users_recent_studies
from . import inputs


def run(options: Namespace) -> int:
    return serve(options, _named(options) if options.reference or options.manifest or options.raters else None)


def _named(options: Namespace) -> Entry:
    if inputs.names_saved_results(options):
        cohort = inputs.open_saved(options)
        entry = Entry.of_saved(cohort.store.finished().run, files.as_path(options.reference))
        metadata = read_metadata(options.metadata, entry.study) if options.metadata else None
        return replace(entry, changes={"cases": options.cases} if options.cases else {}, metadata=metadata)
    study = inputs.segmentations(options)
    if not study.is_cohort:
        load_one(study)  # Refuse here, where the options that are the way out can be typed.
    return Entry.of(study)


def serve(options: Namespace, entry: Entry | None) -> int:
    if options.forget:
        os.environ[FOLDER_VARIABLE] = NO_FOLDER
    if entry:
        users_recent_studies().reopen(entry)
    return serve_key(options, entry.key if entry else None)


def serve_key(options: Namespace, key: str | None) -> int:
    """The dashboard finds the study among the owner's, by its key."""
    from streamlit.web import cli

    flags = {
        "server.port": options.port,
        "server.address": options.address,
        "server.headless": True if options.no_browser else False if os.environ.get("BROWSER") else None,
    }
    script = importlib.resources.files("segsight.pages") / "serve.py"
    arguments = ["run", str(script), *(f"--{name}={value}" for name, value in flags.items() if value is not None)]
    if key:
        arguments += ["--", key]
    try:
        cli.main(arguments, standalone_mode=False)
    except RuntimeError as error:  # Streamlit's command turns Ctrl-C into one.
        if not isinstance(error.__cause__, KeyboardInterrupt):
            raise
    return 0
