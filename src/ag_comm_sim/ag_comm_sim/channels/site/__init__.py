"""The channel of a site: what its hills and buildings block, and what its walls reflect."""

import sys
from collections.abc import Callable
from functools import partial, reduce
from typing import cast

import numpy as np

from ag_comm_sim.arrays import Array, like, namespace, plain
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.model import ChannelModel
from ag_comm_sim.channels.site.lookup import NEPERS_PER_DB, Lookup
from ag_comm_sim.channels.site.table import Table, shared_table
from ag_comm_sim.scenario.radio import USUAL_CARRIER_HZ
from ag_comm_sim.site.grid import Grid

_GRAZING = 0.5  # the share of the amplitude that passes an edge which just touches the path
_LINKS_AT_ONCE = 32_768
_MAP_CELLS_AT_ONCE = 65_536


class SiteChannel(ChannelModel):
    """Free space × what passes the hills × (what passes the buildings + what they reflect)."""

    def gain(self, links: Links) -> Array:
        return self._for_each(links, self._gain)

    def line_of_sight(self, links: Links) -> Array:
        """Whether each link [K, M, E] clears the ground and the buildings, as `gain` finds them.

        Trees do not block, and nor does the building of someone indoors.
        """
        return cast(Array, self._for_each(links, self._narrowest) > _GRAZING)

    def gain_map(self, uav_xyz: np.ndarray) -> np.ndarray:
        """The gain [..., N, N] from UAVs [3, ...] to the middle of each cell of `map_grid`.

        Give all the UAVs in one call: on a large site, each call surveys the cells again.
        """
        uavs = np.asarray(uav_xyz, np.float32).reshape(3, -1, 1)
        centres_m = self.map_grid.centres_m.astype(np.float32)
        side = len(centres_m)
        gain = np.empty((uavs.shape[1], side, side), np.float32)
        rows = max(1, _MAP_CELLS_AT_ONCE // side)
        for first in range(0, side, rows):
            users = np.stack(np.meshgrid(centres_m, centres_m[first : first + rows]))
            for uav, its_map in zip(uavs.swapaxes(0, 1), gain, strict=True):
                links = Links.between(users.reshape(2, -1, 1), uav[:2, None], uav[2:])
                its_map[first : first + rows] = plain(self.gain(links)).reshape(-1, side)
        return gain.reshape(*np.shape(uav_xyz)[1:], side, side)

    @property
    def map_grid(self) -> Grid:
        """The cells of `gain_map`: about 4 m wide, over the whole site. It holds no values."""
        return self._table.cells.grid

    def _gain(self, table: Table, lookup: Lookup) -> Array:
        roofs, *hills = lookup.direct(table.obstacles, table.strides, table.carrier_hz)
        share = roofs * roofs + lookup.reflected(table.reflections)
        for amplitude in hills:
            share = share * (amplitude * amplitude)
        cover_db = table.cover_db(lookup.rows, self.settings.indoor_loss_db)
        uncovered = like(np.exp(cover_db * -NEPERS_PER_DB), share)
        return share * uncovered / lookup.distance_sq.clip(1.0, np.inf)

    @staticmethod
    def _narrowest(table: Table, lookup: Lookup) -> Array:
        passing = lookup.direct(table.obstacles, table.strides, table.carrier_hz)
        return reduce(namespace(passing[0]).minimum, passing)

    def _for_each(self, links: Links, figure: Callable[[Table, Lookup], Array]) -> Array:
        # Cells are surveyed as users come to them, which no graph of torch.compile can hold.
        # `compiling` is no guide: it is false between the pieces of a graph, where tracing goes on.
        if "torch._dynamo" in sys.modules:
            uncompiled = sys.modules["torch"].compiler.disable(self._look_up)
            return cast(Array, uncompiled(links, figure))
        return self._look_up(links, figure)

    def _look_up(self, links: Links, figure: Callable[[Table, Lookup], Array]) -> Array:
        table = self._table
        raster_cell = table.cells.raster_cell(plain(links.user_xy))
        height_m = links.uav_z - like(table.cells.handset_z(raster_cell), links.offset)
        geometry = [links.offset[0], links.offset[1], height_m]
        with table.lock:
            rows = table.rows(raster_cell)
            if any(getattr(each, "requires_grad", False) for each in geometry):
                geometry = namespace(height_m).broadcast_arrays(*geometry)
                return figure(table, Lookup(rows, *geometry))
            found = _in_parts(partial(figure, table), rows, [plain(each) for each in geometry])
        return like(found, links.offset)

    @property
    def _table(self) -> Table:
        """It is not kept here, so a channel is small when it is copied to another process."""
        site = self.scenario.surface
        assert site, "a scenario is refused if it has this channel and no site"
        return shared_table(site, self.scenario.radio.carrier_hz or USUAL_CARRIER_HZ)


def _in_parts(
    figure: Callable[[Lookup], Array], rows: np.ndarray, geometry: list[np.ndarray]
) -> np.ndarray:
    """Work in NumPy and single precision, on as many links at once as stay in the processor's cache."""
    geometry = list(np.broadcast_arrays(*geometry))
    found = np.empty(geometry[0].shape, np.result_type(*geometry))
    # Only along the first axis, so that what is the same for all of a user's links is done once.
    rows = rows + np.zeros((len(found),) + (1,) * (found.ndim - 1), np.intp)
    step = max(1, _LINKS_AT_ONCE * len(found) // max(1, found.size))
    for first in range(0, len(found), step):
        part = np.s_[first : first + step]
        ends = (np.ascontiguousarray(each[part], np.float32) for each in geometry)
        found[part] = figure(Lookup(rows[part], *ends))
    return found
