"""Many runs at once, on any executor. A run's result does not depend on where it ran."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager

from budwood.dsl.errors import BudwoodError, needs_extra
from budwood.runtime.learning.companion.runs import Result, Run, play
from budwood.runtime.model.progress import Progress, no_progress

_CONNECT_SECONDS = 10


def play_all(
    runs: Sequence[Run], executor: Executor | None = None, progress: Progress = no_progress
) -> list[Result]:
    """In the order of the runs. With no executor, each core takes a process."""
    if executor is None:
        with processes(len(runs)) as pool:
            return play_all(runs, pool, progress)
    futures = [executor.submit(play, run) for run in runs]
    try:
        progress("Learning", 0)
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            progress("Learning", done / len(runs))
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]


def processes(most: int) -> Executor:
    # A fork would copy torch's thread pools without their threads.
    spawn = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(min(most, os.cpu_count() or 1), spawn)


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The scheduler at an address such as tcp://HOST:8786. Its workers need Budwood installed."""
    with needs_extra("dask"):
        from distributed import Client
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise BudwoodError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
