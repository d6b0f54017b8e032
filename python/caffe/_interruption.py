"""Ctrl-C during training."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def deferring_interrupt(set_stopping: Callable[[bool], None]) -> Iterator[None]:
    """Holds back what the first Ctrl-C raises until the block ends, and asks the block to stop.

    Raised at once, it could come from a Python layer or a callback, in the middle of an iteration.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    raised: list[BaseException] = []

    def defer(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            signal.signal(signal.SIGINT, handler)
            raised.append(error)
            set_stopping(True)

    signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is defer:
            signal.signal(signal.SIGINT, handler)
        set_stopping(False)
    if raised:
        raise raised.pop()
