"""Opening the dashboard from Python. It runs in a process of its own, which ends with this one."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io import files
from ..io.read import is_path
from ..study.metadata import Metadata
from ..study.storage.recent_studies import FOLDER_VARIABLE, Entry, RecentStudies, users_recent_studies
from .arrays import on_disk
from .cohort import Cohort
from .results import Registration, Result

_PATIENCE = 10  # Seconds, for the server to end in good order.


@dataclass(frozen=True, eq=False, repr=False)
class Dashboard:
    """A running dashboard. Its ``link`` gives access to your files, so keep it to yourself."""

    link: str
    words: str
    _process: subprocess.Popen

    def stop(self) -> None:
        _stop(self._process)

    def __enter__(self) -> "Dashboard":
        return self

    def __exit__(self, *cause: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Dashboard, {'running' if self._process.poll() is None else 'stopped'}>"

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self.link)}" target="_blank" rel="noreferrer">Open the dashboard</a>'


def _stop(process: subprocess.Popen) -> None:
    assert process.stdin
    process.stdin.close()
    try:
        process.wait(_PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()


def view(shown: Any = None, *, port: int | None = None, browser: bool = True) -> Dashboard:
    """Open the dashboard and print its link, without waiting for it to end. It ends with Python, or by ``stop()``.

    Parameters
    ----------
    shown
        A result, a cohort, or the path of a results file. A result of arrays is put into a private temporary folder,
        which goes when the dashboard ends, with any marks that were made on it. A cohort's filter, unit, baseline and
        margin are not taken over: the page has its own controls for them.
    port
        By default, the first free one from 8501.
    browser
        Whether to open it, where this computer has a screen.
    """
    folder = Path(tempfile.mkdtemp(prefix="segsight_view_"))
    try:
        entry, is_passing = (None, False) if shown is None else _entry(shown, folder)
        if entry:
            (RecentStudies(folder / "studies") if is_passing else users_recent_studies()).reopen(entry)
        settings = {"key": entry and entry.key, "port": port, "browser": browser, "folder": str(folder)}
        return _start(settings, {FOLDER_VARIABLE: str(folder / "studies")} if is_passing else {})
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _entry(shown: Any, folder: Path) -> tuple[Entry, bool]:
    """And whether it lasts only as long as the folder."""
    if is_path(shown):
        return Entry.of_saved(Cohort.open(shown).run, files.as_path(shown)), False
    if isinstance(shown, Cohort):
        entry, is_passing = _of_cohort(shown.whole or shown, folder)
        return replace(entry, metadata=_added_metadata(shown)), is_passing
    if not (isinstance(shown, Result | Registration) and shown.study):
        raise InputError(
            "The dashboard shows a result, a cohort or a results file.", "For arrays: view(evaluate(...))."
        )
    if all(map(is_path, shown.study.cases[0].paths)):
        return Entry.of(shown.study), False
    if isinstance(shown, Registration):
        raise InputError("The dashboard reads a registration from files.", "Save its arrays, or use show().")
    return Entry.of(on_disk(shown, shown.study, folder)), True


def _of_cohort(cohort: Cohort, folder: Path) -> tuple[Entry, bool]:
    """Nothing is scored or examined again, and its marks go with it."""
    if cohort.store.path and cohort.store.saved().run == cohort.run:
        return Entry.of_saved(cohort.run, cohort.store.path), False
    if not cohort.study.has_files or not users_recent_studies().folder:
        path = folder / f"{cohort.study.title}.segsight"
        path.write_bytes(cohort.to_bytes())
        return Entry.of_saved(cohort.run, path), True
    store = users_recent_studies().store(cohort.study)
    store.add(cohort.records)
    cohort.store.copy_analyses(cohort.run, store)
    store.take_later(cohort.reviewing.stored())
    return Entry(Entry.of(cohort.study).key, cohort.run), False


def _added_metadata(cohort: Cohort) -> Metadata | None:
    """What `with_metadata` has said of its cases since they were scored."""
    scored = (cohort.whole or cohort).cases
    added = {name: dict(case.attributes) for name, case in cohort.cases.items() if case != scored[name]}
    return Metadata(added) if added else None


def _start(settings: dict[str, Any], variables: dict[str, str]) -> Dashboard:
    """In a session of its own, or interrupting a notebook's cell would end it."""
    command = [sys.executable, "-m", "segsight.cli.attached"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    env = os.environ | variables | {"PYTHONUTF8": "1"}
    process = subprocess.Popen(command, **pipes, env=env, encoding="utf-8", errors="replace", start_new_session=True)
    assert process.stdin
    assert process.stdout
    atexit.register(_stop, process)
    print(json.dumps(settings), file=process.stdin, flush=True)
    said = ""
    for line in process.stdout:
        said += line
        if "?token=" in line:
            threading.Thread(target=process.stdout.read, daemon=True).start()
            print(said, end="")
            return Dashboard(line.strip(), said, process)
    raise InputError(f"The dashboard did not start. {said.strip()}")
