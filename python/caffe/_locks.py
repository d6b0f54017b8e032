"""The locks by which threads take turns with a net."""

import os
import threading
import weakref
from contextlib import AbstractContextManager, nullcontext
from typing import Any

Lock = AbstractContextManager[object]

NO_LOCK: Lock = nullcontext()

_locks: weakref.WeakSet[Any] = weakref.WeakSet()


def new_lock() -> Lock:
    """A reentrant lock. In a forked child it is free of the threads that stayed in the parent."""
    lock = threading.RLock()
    _locks.add(lock)
    return lock


def _free_locks_of_other_threads() -> None:
    for lock in _locks:
        if not lock._is_owned():
            lock._at_fork_reinit()


os.register_at_fork(after_in_child=_free_locks_of_other_threads)
