"""Tables as CSV files that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from ag_comm_sim.support.files import write_atomically

Row: TypeAlias = dict[str, object]


def write_csv(path: Path, rows: Sequence[Mapping[str, object]], digits: int = 12) -> None:
    """The columns are the rows' keys. Numbers get that many significant digits."""
    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value, digits) for key, value in row.items()} for row in rows)
    with write_atomically(path) as file:
        file.write(text.getvalue().encode())


def _cell(value: object, digits: int) -> object:
    """A name that a spreadsheet would run as a formula gets the quote that makes it text."""
    if isinstance(value, float):
        return f"{value:z.{digits}g}"
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
        return f"'{value}"
    return value
