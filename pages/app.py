"""The web application: its pages, its routes, and what runs beside them."""

import asyncio
import signal
import threading
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from starlette.middleware import Middleware

from segsight.errors import CasesLeftOut, InputError
from segsight.io.quiet import quieten_readers

from .server import link, memory
from .server.access import Guard
from .state import uploads
from .viewer.routes import routes


def _page() -> None:
    """The pages are imported only now, so that the server answers before the engine is loaded."""
    from .navigation import navigate

    navigate()


def _warm_up() -> None:
    """Load the engine and the plotting libraries, and read saved results, while the browser starts."""
    from segsight import evaluate, sample_data

    from . import navigation  # noqa: F401
    from .state import workspace

    heart = sample_data.FOLDER / "heart"
    evaluate(heart / "reference.nii.gz", heart / "model.nii.gz").summary(1)
    with suppress(InputError):  # The page will say so.
        for study in workspace.owners().in_use():
            study.restore()


def _end_with_the_terminal() -> None:
    """In good order, so that the uploads are removed. Under nohup, the signal stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


@asynccontextmanager
async def _lifespan(app: object) -> AsyncIterator[None]:
    async def tidy() -> None:
        while True:
            await asyncio.sleep(5)
            await asyncio.to_thread(uploads.remove_unused)

    memory.share_between_threads()
    quieten_readers()
    warnings.simplefilter("ignore", CasesLeftOut)  # Each page says so itself.
    _end_with_the_terminal()
    threading.Thread(target=_warm_up, daemon=True).start()
    tidying = asyncio.create_task(tidy())
    try:
        with link.offered():
            yield
    finally:
        tidying.cancel()
        uploads.remove_all()


SETTINGS: dict[str, Any] = {
    "script_path": _page,
    "routes": routes(),
    "middleware": [Middleware(Guard)],
    "lifespan": _lifespan,
}
