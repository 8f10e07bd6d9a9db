"""Kernel interrupts that leave no partly initialized module."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

RETRY_SECONDS = 0.1


def _is_importing(frame: FrameType | None) -> bool:
    return any(caller.f_code.co_name == "_find_and_load" for caller, _ in traceback.walk_stack(frame))


@contextmanager
def defer_interrupt_during_import() -> Iterator[None]:
    """Delay `KeyboardInterrupt` until no import is running: an interrupted import often cannot be repeated."""
    if threading.current_thread() is not threading.main_thread():  # only the main thread receives signals
        yield
        return
    is_interrupted = False
    timers: list[threading.Timer] = []

    def handle_interrupt(_number: int, frame: FrameType | None) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        if not _is_importing(frame):
            raise KeyboardInterrupt
        timers.append(threading.Timer(RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]))
        timers[-1].start()

    previous_handler = signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, lambda *_: None)  # discards the signal of a timer that fires now
        for timer in timers:
            timer.cancel()
            timer.join()
        signal.signal(signal.SIGINT, previous_handler)
    if is_interrupted:  # still deferred, or caught by a library that then returned a partial result
        raise KeyboardInterrupt
