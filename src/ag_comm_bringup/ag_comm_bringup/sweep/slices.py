"""The lines through a study's grid along which one key of the scenario varies."""

from collections.abc import Sequence
from dataclasses import dataclass

from ag_comm_bringup.sweep.tables import Cell
from ag_comm_sim.settings import replaced, value_at


@dataclass(frozen=True)
class Slice:
    key: str
    label: str  # the scenario's name, and what is held fixed
    cells: dict[str, list[Cell]]  # for each value of the key, one for each method

    @property
    def first(self) -> Cell:
        return next(iter(self.cells.values()))[0]

    @property
    def numbers(self) -> dict[str, float] | None:
        """The key's values in rising order, unless they are words such as `split` and `shared`."""
        try:
            return {value: float(value) for value in sorted(self.cells, key=float)}
        except ValueError:
            return None


def slices_along(cells: Sequence[Cell], key: str) -> list[Slice]:
    """Every one that has two or more values, in the study's order."""
    slices: dict[object, Slice] = {}
    for cell in cells:
        for point in cell.runs[0].grid_points:
            if key in point.values:
                rest = point.without(key)
                found = slices.setdefault(
                    (rest.name, *sorted(rest.assignments)), Slice(key, str(rest), {})
                )
                found.cells.setdefault(point.values[key], []).append(cell)
    lines = [each for each in slices.values() if len(each.cells) > 1]
    _add_crossings(lines, cells, key)
    return lines


def _add_crossings(lines: list[Slice], cells: Sequence[Cell], key: str) -> None:
    """A scenario that leaves the key at its default, say, lies on a slice without naming the key."""

    def all_but_the_key(cell: Cell) -> str:
        return str(replaced(cell.scenario.model_dump(), key, None))

    by_the_rest = {all_but_the_key(line.first): line for line in lines if line.numbers}
    for cell in cells:
        value = value_at(cell.scenario.model_dump(), key)
        named = any(key in point.values for point in cell.runs[0].grid_points)
        line = by_the_rest.get(all_but_the_key(cell))
        if line and not named and isinstance(value, int | float):
            line.cells.setdefault(str(value), []).append(cell)
