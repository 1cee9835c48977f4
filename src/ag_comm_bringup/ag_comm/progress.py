"""Hearing how long work is getting on."""

from contextlib import AbstractContextManager, nullcontext
from typing import Protocol


class Show(Protocol):
    def __call__(self, fraction: float, detail: str = "") -> None: ...


class Progress:
    """This one is silent. Pass a subclass as `progress=` to show the work, as the command does."""

    def say(self, message: str) -> None:
        """One line of news."""

    def task(self, title: str) -> AbstractContextManager[Show]:
        """A stretch of work. It yields what is called, often, with the fraction that is done."""
        return nullcontext(lambda fraction, detail="": None)


SILENT = Progress()
