"""A table of the users: who each is, where, and how well it was served."""

from collections.abc import Sequence

import numpy as np

from ag_comm_bringup.exports.tables import Row
from ag_comm_sim.episodes.figures import mean_rates
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.scenario import Scenario


class UserTally:
    """Each user's sums over slots and episodes, in memory that grows with neither."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._bits = np.zeros(scenario.users.count)
        self._present_slots = np.zeros_like(self._bits)
        self._served_slots = np.zeros_like(self._bits)  # those at the required rate
        self.place_xy = np.zeros((2, scenario.users.count))

    def add(self, bits: np.ndarray, present: np.ndarray) -> None:
        """Count any N slots [K, N]."""
        required_bits = (self._scenario.users.required_rate_bps or 0) * self._scenario.time.slot_s
        self._bits += bits.sum(axis=1)
        self._present_slots += present.sum(axis=1)
        self._served_slots += ((bits >= required_bits) * present).sum(axis=1)

    def put(self, index: int, slot: Slot, episodes: slice) -> None:
        """Count a slot of a batch. The places are those where episode 0 ends."""
        bits, active = np.asarray(slot.service.bits), slot.positions.user_active
        self.add(bits, np.broadcast_to(1 if active is None else np.asarray(active), bits.shape))
        if episodes.start == 0:
            self.place_xy = np.asarray(slot.positions.user_xy)[..., 0]

    def rows(self) -> list[Row]:
        scenario = self._scenario
        rates = mean_rates(self._bits, self._present_slots, scenario.time.slot_s)
        service = {"mean_rate_bps": rates.round()}
        if scenario.users.required_rate_bps:
            service["served_share"] = (self._served_slots / self._present_slots.clip(1)).round(4)
        return place_rows(scenario, scenario.users.all_names, self.place_xy, **service)


def place_rows(
    scenario: Scenario, names: Sequence[str], xy: np.ndarray, **figures: np.ndarray
) -> list[Row]:
    """A row for each named place [2, N], with what the scenario knows of it, and then `figures` [N]."""
    columns = {"x_m": xy[0].round(2), "y_m": xy[1].round(2)}
    if origin := scenario.field_origin:
        latitude, longitude = origin.all_to_earth(xy)
        columns |= {"latitude_deg": latitude.round(7), "longitude_deg": longitude.round(7)}
    if site := scenario.surface:
        ground_z = site.ground.at(xy).astype(float).round(2)
        columns |= {"z_m": ground_z, "indoors": site.indoors.at(xy)}
    values = {"name": names} | {key: each.tolist() for key, each in (columns | figures).items()}
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
