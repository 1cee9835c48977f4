"""Numbers and places in a CSV file's cells, as people and spreadsheets write them."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ag_comm_sim.mobility.track_columns import Layout, Table
from ag_comm_sim.site.geodesy import Floats, look_like_degrees

SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average):?")  # a spreadsheet's last row
_NOTHING = frozenset(("", "nan", "nat", "na", "n/a", "#n/a", "null", "none"))
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a decimal, or thousands?
# A separator of thousands, for each decimal mark.
_THOUSANDS = {
    decimal: re.compile(rf"[{other}\s'](?<=\d.)(?=\d{{3}}(\D|$))")
    for decimal, other in ((".", ","), (",", "."))
}
_ANGLE_MARKS = re.compile(r"[°º]|^[NSEW]|[NSEW]$")
_PART = r"(\d+(?:[.,]\d+)?)"
_MINUTES = rf"(?<!\d)\s*{_PART}\s*['\N{{PRIME}}\N{{RIGHT SINGLE QUOTATION MARK}}]"
_SECONDS = rf"\s*{_PART}\s*(?:''|[\"\N{{DOUBLE PRIME}}\N{{RIGHT DOUBLE QUOTATION MARK}}])"
_ANGLE = re.compile(rf"([NSEW+\-−]?)\s*{_PART}\s*[°º]?(?:{_MINUTES}(?:{_SECONDS})?)?\s*([NSEW]?)")


def places_in(
    table: Table, layout: Layout, other_cells: Sequence[str] = (), surely_metres: bool = False
) -> tuple[Floats, str]:
    """x and y, or longitude and latitude [2, N], with NaN for blanks; and the file's decimal mark."""
    in_degrees = "x" not in table.columns
    lines = [line for line, _ in table.rows]
    east = blanked(table.cells("longitude" if in_degrees else "x"))
    north = blanked(table.cells("latitude" if in_degrees else "y"))
    decimal = _decimal_mark([*other_cells, *east, *north], in_degrees)
    if in_degrees:
        east = [_decimal_degrees(cell, "EW", decimal) for cell in east]
        north = [_decimal_degrees(cell, "NS", decimal) for cell in north]
    places = np.stack([read_numbers(cells, lines, decimal) for cells in (east, north)])
    if not (in_degrees or surely_metres):
        _refuse_degrees(table, places, layout)
    return places, decimal


def _decimal_degrees(cell: str, sides: str, decimal: str) -> str:
    """`2°59'11" W` or `2.9864 W` as a plain number. Any other cell comes back as it is."""
    if not (_ANGLE_MARKS.search(cell) and (found := _ANGLE.fullmatch(cell))):
        return cell
    side = found[1] + found[5]
    degrees, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in found.group(2, 3, 4)
    )
    if side not in ("", "+", "-", "−", *sides) or max(minutes, seconds) >= 60:
        return cell
    sign = -1 if side in ("-", "−", "S", "W") else 1
    return f"{sign * (degrees + minutes / 60 + seconds / 3600):.9f}".replace(".", decimal)


def blanked(cells: list[str]) -> list[str]:
    """Programs have many words for a missing value."""
    return ["" if cell.lower() in _NOTHING else cell for cell in cells]


def _refuse_degrees(table: Table, places: Floats, layout: Layout) -> None:
    """Map programs call the longitude X and the latitude Y."""
    fixes = np.flatnonzero(np.isfinite(places).all(axis=0) & places.any(axis=0))
    if len(fixes) and look_like_degrees(places[:, fixes]):
        x, y = (table.header[table.columns[axis]].strip() for axis in "xy")
        if_metres = f", or, if they are metres, set {layout.columns_key}: {{x: {x}, y: {y}}}"
        raise ValueError(
            f"line {table.rows[fixes[0]][0]}: {x} and {y} look like degrees; rename them longitude "
            f"and latitude{if_metres if layout.columns_key else ''}"
        )


def _decimal_mark(cells: list[str], in_degrees: bool) -> str:
    """Decided for the whole file, by the numbers that can be read only one way."""
    if not any("," in cell for cell in cells):
        return "."
    numbers = [cell for cell in cells if re.fullmatch(r"[+\-−]?[\d .,]*[.,]\d+", cell)]
    marks = {_last_mark(cell) for cell in numbers if in_degrees or not _GROUPED.fullmatch(cell)}
    if len(marks) > 1:
        raise ValueError("it mixes decimal points and decimal commas; use one")
    if not marks and (unclear := next((cell for cell in numbers if "," in cell), None)):
        raise ValueError(
            f"'{unclear}' could be a decimal or thousands; write it with a point, or without the comma"
        )
    return marks.pop() if marks else "."


def _last_mark(number: str) -> str:
    """The decimal mark that a number implies. One that stands twice separates thousands."""
    mark = max(".,", key=number.rfind)
    return mark if number.count(mark) == 1 else ".,".replace(mark, "")


def read_numbers(cells: Sequence[str], lines: Sequence[int], decimal: str) -> Floats:
    values = np.full(len(cells), math.nan)
    for index, cell in enumerate(cells):
        if not cell:
            continue
        try:
            value = float(_THOUSANDS[decimal].sub("", cell).replace(decimal, ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"line {lines[index]}: '{cell}' is not a number")
        values[index] = value
    return values
