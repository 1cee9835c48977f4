"""Opening a file of people, tracks or zones, and saying under its name what is wrong with it."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.reading import read_at_most

if TYPE_CHECKING:
    from gpxpy.gpx import GPX

MAX_BYTES = 100_000_000

_TO_GPX = "convert it to GPX, with the app that made it or with GPSBabel"
_OTHER_FORMATS = {  # by file ending: what the start of such a file holds, and what to do with it
    "fit": (rb"(?s)\A.{8}\.FIT", _TO_GPX),
    "tcx": (rb"<TrainingCenterDatabase", _TO_GPX),
    "kml": (rb"<kml\b", _TO_GPX),
    "kmz": (None, _TO_GPX),
    "xlsx": (None, "save it as CSV"),
    "xls": (None, "save it as CSV"),
    "ods": (None, "save it as CSV"),
}


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """The file's content. What goes wrong with it is told under the file's name."""
    content = read_at_most(path, MAX_BYTES)
    try:
        yield content
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, OverflowError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def is_gpx(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".gpx" or "<gpx" in text[:1000]


def as_text(path: Path, content: bytes) -> str:
    """A file of a format that we do not read is refused with what to do about it."""
    name = path.name.lower()
    for ending, (signature, remedy) in _OTHER_FORMATS.items():
        named_so = name.removesuffix(".gz").endswith(f".{ending}")
        if named_so or (signature and re.search(signature, content[:1000])):
            raise ValueError(f"{ending.upper()} files cannot be read; {remedy}")
    if name.endswith((".gz", ".zip")):
        raise ValueError("it is compressed; unpack it")
    return content.decode("utf-8-sig")


def parse_gpx(text: str) -> "GPX":
    import gpxpy

    try:
        return gpxpy.parse(text)
    except gpxpy.gpx.GPXException as error:
        raise ValueError(f"not valid GPX ({error})") from None
