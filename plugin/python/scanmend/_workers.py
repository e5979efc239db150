"""The jobs that a Dask worker is running, since Dask itself cannot interrupt a task that has begun."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._errors import Error
from ._job import Job

_lock = threading.Lock()
_running: dict[Job, str] = {}
_stopped: set[str] = set()


@contextmanager
def running(run: str, start: Callable[[], Job]) -> Iterator[Job]:
    """Starts a job of the batch called `run`, unless that has been stopped."""
    with _lock:
        if run in _stopped:
            raise Error("the batch was stopped")
        job = start()
        _running[job] = run
    try:
        yield job
    finally:
        with _lock:
            del _running[job]


async def stop(run: str) -> None:
    """Once this returns, the batch writes nothing more from this worker."""
    import asyncio  # slow to load, and only a worker needs it

    with _lock:
        _stopped.add(run)
        jobs = [job for job, owner in _running.items() if owner == run]
    # Off the worker's event loop, which must go on answering the scheduler.
    await asyncio.gather(*(asyncio.to_thread(job.cancel) for job in jobs))
