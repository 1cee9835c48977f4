"""The channel of a site: what its hills and buildings block, and what its walls reflect."""

import numpy as np

from ag_comm_sim.arrays import Array, like
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.model import ChannelModel
from ag_comm_sim.channels.site.lookup import NEPERS_PER_DB, Lookup, plain
from ag_comm_sim.channels.site.table import Table, shared_table
from ag_comm_sim.scenario.radio import USUAL_CARRIER_HZ
from ag_comm_sim.site.grid import Grid

_GRAZING = 0.5  # the share of the amplitude that passes an edge which just touches the path
_MAP_CELLS_AT_ONCE = 16_000


class SiteChannel(ChannelModel):
    """Free space × what passes the hills × (what passes the buildings + what they reflect)."""

    def gain(self, links: Links) -> Array:
        table, height_m = self._table, self.height_above_users(links)
        with table.lock:
            rows = table.rows(table.cells.raster_cell(plain(links.user_xy)))
            lookup = Lookup(table, rows, links, height_m)
            roofs, *hills = lookup.direct(self._carrier_hz)
            share = roofs * roofs + lookup.reflected()
            cover_db = table.foliage_db[rows] + table.indoors[rows] * self.settings.indoor_loss_db
        for amplitude in hills:
            share = share * amplitude * amplitude
        distance_sq = (links.ground_distance_sq + height_m * height_m).clip(1.0, None)
        return share * like(np.exp(cover_db * -NEPERS_PER_DB), share) / distance_sq

    def line_of_sight(self, links: Links) -> Array:
        """Whether each link [K, M, E] clears the ground and the buildings, as `gain` finds them.

        Trees do not block, and nor does the building of someone indoors.
        """
        table = self._table
        with table.lock:
            rows = table.rows(table.cells.raster_cell(plain(links.user_xy)))
            lookup = Lookup(table, rows, links, self.height_above_users(links))
            roofs, *hills = lookup.direct(self._carrier_hz)
        return (roofs > _GRAZING) & (hills[0] > _GRAZING) if hills else roofs > _GRAZING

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

    @property
    def _carrier_hz(self) -> float:
        return self.scenario.radio.carrier_hz or USUAL_CARRIER_HZ

    @property
    def _table(self) -> Table:
        """It is not kept here, so a channel is small when it is copied to another process."""
        site = self.scenario.surface
        assert site, "a scenario is refused if it has this channel and no site"
        return shared_table(site, self._carrier_hz)
