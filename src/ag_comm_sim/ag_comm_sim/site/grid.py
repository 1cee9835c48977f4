"""Values on square cells over the field, looked up from NumPy arrays and torch tensors alike."""

from typing import cast

import numpy as np

from ag_comm_sim.arrays import A, device, namespace


class Grid:
    """`values` [N, N] is centred on the origin. Rows run from south to north, columns from west to east."""

    def __init__(self, values: np.ndarray, cell_m: float) -> None:
        self.values = values
        self.cell_m = cell_m
        self.cells = len(values)
        self.edge_m = self.cells * cell_m / 2
        self._flat: dict[tuple[type, object], object] = {}

    @property
    def centres_m(self) -> np.ndarray:
        """The x of each column's middle, which is also the y of each row's [N]."""
        return (np.arange(self.cells) + 0.5) * self.cell_m - self.edge_m

    def cell_of(self, metres: A) -> A:
        """The column of each x, or the row of each y. Past the edge it is the outermost."""
        xp = namespace(metres)
        scaled = (metres + self.edge_m) * (1 / self.cell_m)
        return xp.astype(scaled.clip(0, self.cells - 1), xp.int64)

    def in_cells(self, column: A, row: A) -> A:
        """The values of those cells, in the library and on the device of the indices."""
        key = (type(column), device(column))
        if key not in self._flat:
            self._flat[key] = namespace(column).asarray(
                self.values.reshape(-1), dtype=None, device=device(column)
            )
        # `take` is twice as fast as indexing, in both libraries.
        return cast(A, self._flat[key]).take(row * self.cells + column)

    def at(self, xy: A) -> A:
        """The values under places [2, ...]."""
        cell = self.cell_of(xy)
        return self.in_cells(cell[0], cell[1])


def lattice(steps: np.ndarray) -> np.ndarray:
    """Every place [2, N²] whose x and y are both among `steps` [N], in the order of a grid's values."""
    return np.stack(np.meshgrid(steps, steps)).reshape(2, -1)


def block_max(values: np.ndarray, factor: int) -> np.ndarray:
    """The largest of each `factor` × `factor` cells, on a grid that still has the same centre."""
    if factor == 1:
        return values
    blocks = -(-len(values) // factor)
    blocks += (blocks * factor - len(values)) % 2  # an even overhang, if the factor allows one
    overhang = blocks * factor - len(values)
    for _ in ("rows", "columns"):
        # With an odd overhang, a block's edge cuts a cell in two, and both blocks count that cell.
        values = np.maximum.reduce(
            [
                np.pad(values, ((before, overhang - before), (0, 0)), mode="edge")
                .reshape(blocks, factor, -1)
                .max(axis=1)
                for before in {overhang // 2, (overhang + 1) // 2}
            ]
        ).T
    return np.ascontiguousarray(values)
