"""Running one function over many cases: on threads or processes within a memory budget, or on a Dask cluster."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import psutil

from ...errors import InputError
from ...io import files
from ...kernels.pool import CORES
from ..storage.records import Record
from ..study import CaseFiles

Progress = Callable[[int, int], None]
Work = Callable[[], dict[str, Record]]
# Each case as it ends: with its records by method, or with why it has none.
Finished = Generator[tuple[str, dict[str, Record] | str], None, None]
_COPIES = 3  # Of a file's voxels, at the peak of reading it.
_PROCESSES_FROM = 4  # Seconds in Python. Starting them takes more than one.
_IDLE_SECONDS = 10  # After which a process ends, also if the one that started it was killed.


@dataclass(frozen=True)
class Resources:
    """``memory`` is in GB, by default half of what is free. ``progress`` gets the cases done and their total."""

    jobs: int | None = None
    memory: float | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def report(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(done, total)


def run_all(work: Mapping[str, Work], cases: Sequence[CaseFiles], resources: Resources, python_time: float) -> Finished:
    """``python_time`` is about how many seconds each structure takes in Python, which threads cannot share."""
    if resources.scheduler:
        return _on_cluster(work, resources.scheduler)
    return _here(work, _at_a_time(cases, resources), python_time)


def unpacked_size(path: Path) -> int:
    """About how many bytes a file's voxels take."""
    try:
        if path.is_dir():
            return CORES * max(map(unpacked_size, files.visible(path)), default=0)
        size = path.stat().st_size
        if path.suffix.lower() in (".nii", ".npy"):
            return size
        if not path.name.lower().endswith((".gz", ".mgz")):
            return min(200 * size, max(size, 1 << 30))  # It may be compressed inside.
        with path.open("rb") as stream:
            stream.seek(max(size - 4, 0))
            return min(int.from_bytes(stream.read(4), "little"), 1032 * size)  # gzip ends with its length.
    except OSError:
        return 0


def _at_a_time(cases: Iterable[CaseFiles], resources: Resources) -> int:
    budget = resources.memory * 1e9 if resources.memory else psutil.virtual_memory().available / 2
    largest = _COPIES * max([1, *(unpacked_size(path) for case in cases for path in case.label_paths)])
    return max(min(resources.jobs or CORES, int(budget // largest)), 1)


def _here(work: Mapping[str, Work], count: int, python_time: float) -> Finished:
    """On threads, unless the first case that has structures shows that the rest would take long in Python."""
    rest = dict(work)
    structures = 0
    while python_time and count > 1 and rest and not structures:
        case = next(iter(rest))
        outcome = rest.pop(case)()
        structures = sum(len(record.rows or record.findings) for record in outcome.values())
        yield case, outcome
    if python_time * structures * len(rest) > _PROCESSES_FROM and _is_installed():
        yield from _on_processes(rest, count)
    else:
        yield from _on({ThreadPoolExecutor(count): count + 1}, rest)


def _on(pools: Mapping[Executor, int], work: Mapping[str, Work]) -> Finished:
    """Each pool holds its number of cases at a time."""
    queue = iter(work)

    def take(pool: Executor, count: int) -> dict[Future, tuple[Executor, str]]:
        return {pool.submit(work[case]): (pool, case) for case in islice(queue, count)}

    with ExitStack() as stack:
        running: dict[Future, tuple[Executor, str]] = {}
        for pool, count in pools.items():
            running |= take(stack.enter_context(pool), count)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, case = running.pop(future)
                running |= take(pool, 1)
                yield case, future.result()


def _is_installed() -> bool:
    """Whether another process could import segsight. One that `app.py` made of a checkout cannot be."""
    return any(finder.find_spec(__name__.partition(".")[0], None) for finder in sys.meta_path)


def _start_worker() -> None:
    """Ctrl-C is the caller's. What the imports made lives to the end, and need not be searched for garbage."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(gc.freeze)
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)


def _on_processes(work: Mapping[str, Work], count: int) -> Finished:
    """This one, which is ready at once, and loky's, which neither fork threads nor run the caller's script again."""
    import loky

    others = min(count, len(work)) - 1
    processes = loky.ProcessPoolExecutor(max(others, 1), timeout=_IDLE_SECONDS, initializer=_start_worker)
    try:
        yield from _on({ThreadPoolExecutor(1): 1, processes: others}, work)
    except BrokenExecutor:
        raise InputError(
            "A worker was stopped, most likely for want of memory.", "Take fewer cases at a time.", [{"jobs": 1}]
        ) from None


def _on_cluster(work: Mapping[str, Work], scheduler: str) -> Finished:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("Scoring on a cluster needs Dask.", fix="Install segsight with its cluster extra.") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        running = {client.submit(score, pure=False): case for case, score in work.items()}
        for future in as_completed(running, loop=client.loop):
            case = running.pop(future)
            if future.status == "error":  # A case that killed each worker that tried it.
                yield case, f"The cluster could not score this case: {type(future.exception()).__name__}."
            else:
                yield case, future.result()
