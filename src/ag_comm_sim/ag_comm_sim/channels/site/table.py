"""What is known of each cell of a site, worked out when a user first stands in it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

import numpy as np

from ag_comm_sim.channels.site import directions, obstacles, reflections
from ag_comm_sim.channels.site.cells import Cells
from ag_comm_sim.channels.site.survey import Surveyor
from ag_comm_sim.site.surface import Site
from ag_comm_sim.support.workers import usable_cores

MOST_BYTES = 1_100_000_000  # a table that would outgrow this starts again

_CELLS_AT_ONCE = 256
_MOST_THREADS = 4
_CROWN_SHARE = 0.5  # of a tree's height
_DEEPEST_CROWN_M = 14.0


def foliage_loss_db(trees_m: np.ndarray, carrier_hz: float) -> np.ndarray:
    """Under trees of that height: Weissberger's model, for a path down through one crown."""
    crown_m = (trees_m * _CROWN_SHARE).clip(max=_DEEPEST_CROWN_M)
    return 0.45 * (carrier_hz / 1e9) ** 0.284 * crown_m


class Table:
    """A row for each cell in use. Every row repeats its first bearing after its last."""

    def __init__(self, site: Site, carrier_hz: float) -> None:
        self.cells = Cells(site)
        self.carrier_hz = carrier_hz
        self._surveyor = Surveyor(site)
        self._network = reflections.Reflections(carrier_hz)
        self.strides = self._surveyor.strides  # one for each layer of obstacles
        self.lock = threading.Lock()  # rows hold only until the next call of `rows`
        self._row_of = np.zeros(site.ground_m.size, np.int32)  # by raster cell; zero is none yet
        self._allocate(1)
        row_bytes = self.obstacles.nbytes + self.reflections.nbytes
        self._allocate(1 + min(MOST_BYTES // row_bytes, site.ground_m.size))

    def _allocate(self, rows: int) -> None:
        """The system hands out the memory only as rows are written."""
        layers = len(self.strides)
        self.obstacles = np.empty((rows, obstacles.BEARINGS + 1, layers, 2), np.uint16)
        self.reflections = np.empty(
            (rows, directions.BEARINGS + 1, directions.ELEVATIONS), np.uint8
        )
        self._foliage_db = np.empty(rows, np.float32)
        self._indoors = np.empty(rows, np.bool_)
        self._used = 1

    def rows(self, raster_cell: np.ndarray) -> np.ndarray:
        """The row of each raster cell."""
        rows = self._row_of.take(raster_cell)
        if not rows.all():
            missing = self._cells_of(raster_cell[rows == 0])
            if self._used + len(missing) > len(self._indoors):
                missing = self._cells_of(raster_cell.ravel())
                self._row_of[:] = 0
                self._allocate(max(len(self._indoors), 1 + len(missing)))
            self._fill(missing)
            rows = self._row_of.take(raster_cell)
        return rows

    def cover_db(self, rows: np.ndarray, indoor_loss_db: float) -> np.ndarray:
        """The loss to what is over users' heads: a roof, or a tree."""
        return self._foliage_db.take(rows) + self._indoors.take(rows) * np.float32(indoor_loss_db)

    def _cells_of(self, raster_cell: np.ndarray) -> np.ndarray:
        return np.unique(self.cells.members(raster_cell)[0])

    def _fill(self, cells: np.ndarray) -> None:
        """Give each of the cells a new row."""
        first_row = self._used
        self._used += len(cells)
        if len(cells) <= _CELLS_AT_ONCE:
            self._bake(cells, first_row)
            return

        def bake_from(first: int) -> None:
            self._bake(cells[first : first + _CELLS_AT_ONCE], first_row + first)

        # Nearly all the work is in NumPy, which lets other threads run.
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            list(pool.map(bake_from, range(0, len(cells), _CELLS_AT_ONCE)))

    def _bake(self, cells: np.ndarray, first_row: int) -> None:
        places = self.cells.viewpoints(cells)
        survey = self._surveyor.survey(places)
        rows = np.s_[first_row : first_row + len(cells)]
        self.obstacles[rows] = closed(survey.obstacles)
        self.reflections[rows] = closed(self._network.table(survey.skyline, survey.escaping))
        foliage_db = foliage_loss_db(self.cells.trees_m(cells), self.carrier_hz)
        self._foliage_db[rows] = np.where(places.indoors, 0, foliage_db)
        self._indoors[rows] = places.indoors
        self._row_of[self.cells.members(cells)] = np.arange(rows.start, rows.stop)


def closed(by_bearing: np.ndarray) -> np.ndarray:
    return np.concatenate([by_bearing, by_bearing[:, :1]], axis=1)


_tables: WeakKeyDictionary[Site, dict[float, Table]] = WeakKeyDictionary()


def shared_table(site: Site, carrier_hz: float) -> Table:
    """The process's one table for that site and carrier. It goes when the site does."""
    by_carrier = _tables.setdefault(site, {})
    if carrier_hz not in by_carrier:
        by_carrier[carrier_hz] = Table(site, carrier_hz)
    return by_carrier[carrier_hz]
