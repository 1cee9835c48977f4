"""The two ways a command fails without a traceback, and other things that it tells its user."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

_CLOSE = 0.75  # as difflib measures it: two swapped letters in a word of four


class InputError(ValueError):
    """Something the user gave is wrong. The message says what, and how to mend it."""


class RunError(RuntimeError):
    """The input was sound, but the work could not be finished."""


@cache
def note(text: str) -> None:
    """Say, once, what was dropped or assumed. It goes to standard error unless logging is set up."""
    logging.getLogger("ag_comm").warning("note: %s", text)


def suggest(word: str, choices: Iterable[str]) -> str:
    """Name the choice that a word is a slip for, or a part of. If there is none, list them all."""
    known = {choice.lower(): choice for choice in choices}
    word = word.lower()
    meant = get_close_matches(word, known, n=1, cutoff=_CLOSE)
    if not meant:  # as `speed` is of `speed_mps`
        meant = [each for each in known if len(word) > 2 and f"_{word}_" in f"_{each}_"]
    if len(meant) == 1:
        return f"did you mean '{known[meant[0]]}'?"
    return f"choose from {', '.join(known.values())}"
