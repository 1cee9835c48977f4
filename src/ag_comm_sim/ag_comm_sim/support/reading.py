"""Reading a user's file, which may be missing or far too large."""

from pathlib import Path

from ag_comm_sim.support.errors import InputError


def read_at_most(path: Path, most_bytes: int, what: str = "") -> bytes:
    """`what` says what the limit is for, as in "a site"."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > most_bytes:
        purpose = f" for {what}" if what else ""
        raise InputError(f"{path}: larger than the limit of {most_bytes:,} bytes{purpose}")
    return content
