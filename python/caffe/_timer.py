import time


class Timer:
    """A stopwatch."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._seconds = 0.0

    def start(self) -> None:
        if self._started is None:
            self._started = time.perf_counter()

    def stop(self) -> None:
        if self._started is not None:
            self._seconds = time.perf_counter() - self._started
            self._started = None

    @property
    def ms(self) -> float:
        """The milliseconds from the last start to the stop. Reading it stops the watch."""
        self.stop()
        return 1000 * self._seconds
