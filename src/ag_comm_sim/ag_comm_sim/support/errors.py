"""The two ways a command fails without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave is wrong. The message says what, and how to mend it."""


class RunError(RuntimeError):
    """The input was sound, but the work could not be finished."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Name the choice nearest to a mistyped word, or list them all."""
    known = list(choices)
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(known)}"
