"""Saying plainly when a policy flies far from what it was trained on."""

import math
from collections.abc import Iterator
from operator import attrgetter

from pydantic import BaseModel, Field, ValidationError

from ag_comm_agents.actors.searching import Searching
from ag_comm_agents.storage.policy_file import PolicyInfo
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import FleetSize, Scenario
from ag_comm_sim.settings import value_at

_FAR = 1.5  # times more or less
_FAR_DB = 10.0


def _overhead_snr_db(scenario: Scenario) -> float:
    radio = scenario.radio
    return (
        10 * math.log10(RadioModel(scenario).overhead_power / radio.bandwidth_hz)
        - radio.noise_dbm_per_hz
    )


class _Sized(BaseModel):
    sizes: list[FleetSize] = Field(min_length=1)


def _trained_sizes(info: PolicyInfo) -> list[tuple[int, int]]:
    try:
        return _Sized.model_validate(info.training.get("settings")).sizes
    except ValidationError:  # a user's own learner may mean something else by `sizes`
        return [(info.scenario.uavs.count, info.scenario.users.count)]


def _differences(info: PolicyInfo, scenario: Scenario) -> Iterator[str]:
    trained = info.scenario
    searching = isinstance(info.architecture, Searching)  # it is told neither noise nor power
    sizes = _trained_sizes(info)
    for name, seen in zip(("uavs", "users"), zip(*sizes, strict=True), strict=True):
        count = getattr(scenario, name).count
        if not min(seen) // _FAR <= count <= max(seen) * _FAR:
            span = f"{min(seen)} to {max(seen)}" if min(seen) < max(seen) else seen[0]
            yield f"{name}.count {span}, not {count}"
    for key in (
        "objective",
        "radio.band",
        "radio.rate_name",
        "radio.channel.model",
        "radio.channel.exponent",
        *(() if searching else ["uplink.measurement_noise_db"]),
    ):
        then, now = map(attrgetter(key), (trained, scenario))
        if then != now:
            yield f"{key} {then}, not {now}"
    then, now = (each.area.size_m / each.uavs.altitude_m for each in (trained, scenario))
    if not 1 / _FAR**2 <= now / then <= _FAR**2:
        yield f"a field {then:.3g} times as wide as the UAVs are high, not {now:.3g}"
    if not searching and scenario.radio.channel.model == trained.radio.channel.model:
        then, now = map(_overhead_snr_db, (trained, scenario))
        if abs(now - then) > _FAR_DB:
            yield f"a signal that is {abs(now - then):.0f} dB {'weaker' if now > then else 'stronger'}"


def caveats(info: PolicyInfo, scenario: Scenario) -> list[str]:
    if value_at(info.training, "settings.family"):  # it was trained on all kinds
        return []
    found = "; ".join(_differences(info, scenario))
    return (
        [
            f"This is far from what the policy was trained on, which was {found}. `train --from` can adapt it."
        ]
        if found
        else []
    )
