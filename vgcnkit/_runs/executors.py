"""The executors of a sweep's points: a local thread pool, or a Dask cluster."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import joblib
import psutil

from vgcnkit._runs.runner import close_kernels
from vgcnkit._validation import KitError


def estimate_memory(parameters: dict[str, Any], clip_count: int) -> float:
    """Return the bytes that a point needs: TensorFlow, and four float32 copies of features and a dense graph."""
    frame_count = clip_count * parameters.get("n_frames", 1)
    node_count = clip_count + (frame_count if parameters.get("nodes") in ("frames", "hierarchy") else 0)
    return 1.5e9 + 16 * (2048 * frame_count + node_count**2)


def choose_worker_count(bytes_per_point: float) -> int:
    """Return one worker per core, or as many as fit in the available memory."""
    return max(1, min(joblib.cpu_count(), int(psutil.virtual_memory().available // bytes_per_point)))


@contextlib.contextmanager
def open_local_executor(worker_count: int) -> Iterator[Executor]:
    executor = ThreadPoolExecutor(worker_count)  # each thread only waits for its kernel
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        close_kernels()


@contextlib.contextmanager
def open_dask_executor(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr

        client = Client(address, set_as_default=False)
    except ImportError:
        raise KitError('--scheduler needs Dask: pip install "dask[distributed]".') from None
    except OSError, ValueError:
        raise KitError(f"No Dask scheduler answers at {address}: start one, or check the address.") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # Dask logs a traceback for a lost scheduler
        try:
            print(f"Dask has {len(client.nthreads())} workers; points wait until one is free.")
            yield client.get_executor(pure=False)
        except Exception:
            if client.status == "running":
                raise
            raise KitError(
                f"Lost the connection to the Dask scheduler at {address}. Finished points are kept: "
                "restart the scheduler and its workers, and repeat the command."
            ) from None
        if client.status == "running":
            client.run(close_kernels, on_error="ignore")
