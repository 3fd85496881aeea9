"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.connection import wait as wait_for_any
from typing import Any

import loky
from threadpoolctl import threadpool_limits

from gazehatch.schemas.errors import BadInput, GazehatchError

SCHEDULER_TIMEOUT_S = 10
CRASHES_PER_JOB = 2
"""One crash may be bad luck, such as memory that another program took."""
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
"""Processes are the parallelism; library threads on top of them only compete."""


@dataclass(frozen=True)
class Workers:
    executor: Executor
    capacity: Callable[[], int]
    """How many jobs can run at once."""


@contextmanager
def start_workers(count: int | None, scheduler: str | None = None, *, niceness: int = 0) -> Iterator[Workers]:
    """`count` local processes: one a core if it is None, and none if it is 0, which works in this process."""
    if scheduler is not None:
        with _dask_workers(scheduler) as workers:
            yield workers
        return
    count = loky.cpu_count() if count is None else count
    executor = _IsolatedProcesses(count, niceness) if count else ThreadPoolExecutor(1)
    try:
        # A sum over several threads ends in other last digits than a worker's.
        with nullcontext() if count else threadpool_limits(1):
            yield Workers(executor, lambda: count or 1)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _dask_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise GazehatchError("--scheduler needs gazehatch's `dask` extra. Install it and run this again.") from error
    try:
        client = Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GazehatchError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error
    with client:
        # An adaptive cluster grows only when it has more tasks than threads.
        yield Workers(client.get_executor(pure=False), lambda: 2 * sum(client.nthreads().values()) or 1)


class _IsolatedProcesses(Executor):
    """A crash fails every job of a loky executor, so each worker has its own. They start when first needed."""

    def __init__(self, count: int, niceness: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, Executor] = {}
        lifeline, self._lifeline_held = multiprocessing.Pipe(duplex=False)
        # loky starts a new interpreter, which MediaPipe needs: it breaks after a fork.
        self._start_pool = partial(
            loky.ProcessPoolExecutor, 1, initializer=_prepare, initargs=(lifeline, niceness), env=ONE_THREAD
        )

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return self._threads.submit(self._run, partial(function, *arguments, **keywords))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._lifeline_held.close()
        self._threads.shutdown(wait, cancel_futures=cancel_futures)
        for pool in self._pools.values():
            pool.shutdown(wait)

    def _run(self, call: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        for _ in range(CRASHES_PER_JOB):
            if self._lifeline_held.closed:
                raise CancelledError
            if thread not in self._pools:
                self._pools[thread] = self._start_pool()
            try:
                return self._pools[thread].submit(call).result()
            except BrokenProcessPool:
                self._pools.pop(thread).shutdown()
        raise BadInput("Its worker process died twice, so it may be corrupt or the machine short of memory.")


def _prepare(lifeline: Connection, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()


def _exit_when_cut(lifeline: Connection) -> None:
    """The pipe closes when the parent stops or is killed, and then nobody is left to record a result."""
    wait_for_any([lifeline])
    os._exit(0)
