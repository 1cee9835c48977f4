"""Taking Ctrl-C at a moment of our choosing."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ECHO_S = 1.0  # a launcher passes on the Ctrl-C that the terminal has already sent


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], int]]:
    """Inside, SIGINT, SIGTERM and SIGHUP are only counted, by the yielded function."""
    received_at: list[float] = []

    def count(*_: object) -> None:
        if not received_at or time.monotonic() > received_at[-1] + _ECHO_S:
            received_at.append(time.monotonic())

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, count) for number in numbers}
    try:
        yield lambda: len(received_at)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
